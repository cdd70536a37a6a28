//! Every syntax error of a `.rha` text, and the tree of what is left.
//!
//! The text is cut into pieces, a declaration or a statement each, and each is parsed by itself. Those that parse are
//! copied to the same offsets of a blank text, so that the tree of that copy points into the original.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::ast::Document;
use super::parse::{check_piece, parse_copy, parse_document};
use super::pieces::{Block, declared_names, may_be_initial, starts_piece, starts_with_modifier};
use super::tokens::{ENDLESS_COMMENT, Token, tokens};
use crate::base::limits::MAX_ERRORS;
use crate::base::source::{InputError, Source};

/// A piece that does not parse is tried with up to this many of the next, in case it was cut off too early.
const MOST_JOINED: usize = 3;

/// What can be read of a text.
pub struct Recovered {
    /// It lacks the pieces that have errors, so it must never be verified unless there are none.
    pub document: Document,
    /// In the order of the text.
    pub errors: Vec<InputError>,
    /// The names that the missing pieces may declare. `None` if so much is missing that any name may be.
    pub lost_names: Option<FxHashSet<String>>,
}

/// Parses as much of `source` as can be.
pub fn recover(source: &Arc<Source>) -> Recovered {
    let tokens = tokens(source.text());
    if let Some(last) = tokens.last().filter(|last| last.text == ENDLESS_COMMENT) {
        let error = source.span(last.bytes()).error("this comment is never closed");
        return Recovered { document: Document::default(), errors: vec![error], lost_names: None };
    }
    let mut sifter = Sifter::new(source, &tokens);
    sifter.sift_block(&Surroundings { block: Block::File, header: &[], is_kept: true });

    let Sifter { copy, mut errors, mut lost_names, .. } = sifter;
    let document = parse_copy(source, &copy).unwrap_or_else(|error| {
        // Some rules span several pieces, such as that a transition sends only once.
        errors.push(error);
        lost_names = None;
        Document::default()
    });
    if errors.is_empty() {
        // The copy has no `;`, so it does not show one that is out of place.
        errors.extend(parse_document(source).err());
    }
    errors.sort_by_key(InputError::offset);
    Recovered { document, errors, lost_names }
}

/// The block whose pieces are being read.
struct Surroundings<'t> {
    block: Block,
    /// The piece that opens it, up to and with its `{`. The file has none.
    header: &'t [Token<'t>],
    /// Whether that piece, and all that enclose it, are in the copy.
    is_kept: bool,
}

/// A declaration or a statement. Of one that has a block, only the header.
struct Piece {
    /// The positions of its tokens, with the `{` of its block.
    tokens: Range<usize>,
    opens: Option<Block>,
    /// It has a `{` of its own, as an `enum` does, that nothing closes.
    lacks_brace: bool,
}

/// Parts the pieces that parse from those that do not.
struct Sifter<'t> {
    source: &'t Arc<Source>,
    tokens: &'t [Token<'t>],
    /// The position of the first token that is not yet read.
    next: usize,
    copy: String,
    errors: Vec<InputError>,
    lost_names: Option<FxHashSet<String>>,
    /// How many more `{` than `}` the text has, less those that are accounted for.
    unclosed: isize,
    /// There was an error in a text with too many `}`, so later pieces may only seem to be in the wrong block.
    is_adrift: bool,
}

impl<'t> Sifter<'t> {
    fn new(source: &'t Arc<Source>, tokens: &'t [Token<'t>]) -> Self {
        Self {
            source,
            tokens,
            next: 0,
            copy: String::new(),
            errors: Vec::new(),
            lost_names: Some(FxHashSet::default()),
            unclosed: tokens.iter().map(nesting).sum(),
            is_adrift: false,
        }
    }

    /// Reads the pieces of a block, and its `}`.
    fn sift_block(&mut self, around: &Surroundings<'t>) {
        while let Some(&token) = self.tokens.get(self.next) {
            if self.errors.len() >= MAX_ERRORS {
                self.lost_names = None;
                break;
            }
            match token.text {
                ";" => self.next += 1,
                "}" if around.block == Block::File => self.skip_stray_brace(token),
                "}" if self.closes_outer_block(token, around) => break,
                "}" => {
                    self.next += 1;
                    return self.keep_if(around.is_kept, token.bytes());
                }
                _ => {
                    let (piece, parsed) = self.read_piece(around.block);
                    if parsed.is_err() && self.unclosed > 0 && self.fits_any(&piece, around.block.enclosing()) {
                        break;
                    }
                    self.sift_piece(&piece, parsed, around);
                }
            }
        }
        self.supply_brace(around);
    }

    /// Keeps or drops `piece`, and goes on to its block.
    fn sift_piece(&mut self, piece: &Piece, parsed: Result<(), InputError>, around: &Surroundings<'t>) {
        let tokens = &self.tokens[piece.tokens.clone()];
        let is_kept = around.is_kept && parsed.is_ok();
        if let Err(error) = parsed {
            self.report(piece, error);
        }
        self.next = piece.tokens.end;
        self.unclosed -= isize::from(piece.lacks_brace);
        self.keep_if(is_kept, tokens[0].start..tokens[tokens.len() - 1].end());
        if !is_kept && let Some(lost_names) = &mut self.lost_names {
            lost_names.extend(declared_names(tokens).into_iter().map(str::to_owned));
            // An automaton is blamed by its name for having no initial location.
            if around.block == Block::Automaton && may_be_initial(tokens) {
                lost_names.extend(around.header[1].word().map(str::to_owned));
            }
        }
        if let Some(block) = piece.opens {
            self.sift_block(&Surroundings { block, header: tokens, is_kept });
        }
    }

    /// Records the error in `piece`, unless an earlier mistake with braces explains it.
    fn report(&mut self, piece: &Piece, error: InputError) {
        let has_spare_braces = self.unclosed < 0 || self.is_adrift;
        let is_misplaced = has_spare_braces && self.fits_any(piece, &Block::ALL);
        if is_misplaced {
            self.lost_names = None;
        }
        if !(is_misplaced && self.is_adrift) {
            self.errors.push(error);
        }
        self.is_adrift = has_spare_braces;
    }

    fn skip_stray_brace(&mut self, brace: Token) {
        if !self.is_adrift {
            self.errors.push(self.source.span(brace.bytes()).error("this `}` closes nothing"));
        }
        self.next += 1;
        self.unclosed += 1;
    }

    /// Whether some `}` is missing, and `brace` stands too far left to be that of the present block.
    fn closes_outer_block(&self, brace: Token, around: &Surroundings) -> bool {
        let indentations = brace.indentation.zip(around.header[0].indentation);
        self.unclosed > 0 && around.block != Block::Automaton && indentations.is_some_and(|(own, header)| own < header)
    }

    /// Ends a block that has no `}`.
    fn supply_brace(&mut self, around: &Surroundings) {
        let Some(opening) = around.header.last() else { return };
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(self.source.span(opening.bytes()).error("this `{` is never closed"));
        }
        self.unclosed -= 1;
        if around.is_kept {
            self.copy.push('}');
        }
    }

    /// Copies these bytes of the source to their own offsets.
    fn keep_if(&mut self, is_kept: bool, bytes: Range<usize>) {
        if !is_kept {
            return;
        }
        match bytes.start.checked_sub(self.copy.len()) {
            Some(gap) => self.copy.extend(std::iter::repeat_n(' ', gap)),
            // Supplied braces have taken its place, so the tree will point a little too far.
            None => self.lost_names = None,
        }
        self.copy.push_str(&self.source.text()[bytes]);
    }

    /// The next piece, and whether it parses in `block`.
    fn read_piece(&self, block: Block) -> (Piece, Result<(), InputError>) {
        let shortest = self.piece_beyond(self.next);
        let Err(error) = self.check(&shortest, block) else { return (shortest, Ok(())) };
        let mut longer = std::iter::successors(self.joined(&shortest), |piece| self.joined(piece)).take(MOST_JOINED);
        match longer.find(|piece| self.check(piece, block).is_ok()) {
            Some(piece) => (piece, Ok(())),
            None => (shortest, Err(error)),
        }
    }

    /// `piece` together with the next, unless its end is beyond doubt.
    fn joined(&self, piece: &Piece) -> Option<Piece> {
        let rest = &self.tokens[piece.tokens.end..];
        let has_sure_end =
            piece.opens.is_some() || matches!(rest.first()?.text, "}" | ";") || starts_with_modifier(rest);
        (!has_sure_end).then(|| self.piece_beyond(piece.tokens.end))
    }

    /// The shortest piece that starts at the next token and includes the one at `included`.
    fn piece_beyond(&self, included: usize) -> Piece {
        let start = self.next;
        let mut end = included;
        let mut lacks_brace = false;
        while let Some(token) = self.tokens.get(end) {
            if end > included && (matches!(token.text, "}" | ";") || starts_piece(self.tokens, end)) {
                break;
            }
            end += 1;
            if token.text != "{" {
                continue;
            }
            if let Some(block) = Block::opened_by(&self.tokens[start..end]) {
                return Piece { tokens: start..end, opens: Some(block), lacks_brace };
            }
            match self.closing_brace(end) {
                Some(closing) => end = closing + 1,
                None => lacks_brace = true,
            }
        }
        Piece { tokens: start..end, opens: None, lacks_brace }
    }

    /// The position of the `}` for the `{` before `first`, which opens no block.
    fn closing_brace(&self, first: usize) -> Option<usize> {
        let mut depth = 1;
        for position in first..self.tokens.len() {
            // If a `}` is missing somewhere, the search must not run on into later declarations.
            if self.unclosed > 0 && starts_piece(self.tokens, position) {
                return None;
            }
            depth += nesting(&self.tokens[position]);
            if depth == 0 {
                return Some(position);
            }
        }
        None
    }

    fn fits_any(&self, piece: &Piece, blocks: &[Block]) -> bool {
        blocks.iter().any(|&block| self.check(piece, block).is_ok())
    }

    /// Parses `piece` as the only one in `block`, with its own block empty.
    fn check(&self, piece: &Piece, block: Block) -> Result<(), InputError> {
        let (before, after) = block.frame();
        let after = if piece.opens.is_some() { format!("}}{after}") } else { after.to_owned() };
        check_piece(self.source, before, &self.tokens[piece.tokens.clone()], &after)
    }
}

/// By how much `token` changes the depth of braces.
fn nesting(token: &Token) -> isize {
    match token.text {
        "{" => 1,
        "}" => -1,
        _ => 0,
    }
}
