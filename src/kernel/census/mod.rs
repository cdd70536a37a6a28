//! Counts in the all-N query, by Venn regions.
//!
//! A count is the number of the window's distinct processes that satisfy its formula, plus the sizes of some regions
//! into which the other processes are partitioned. A region that is not empty has a member. This is the reduction of
//! Kuncak, Nguyen and Rinard, "Deciding Boolean Algebra with Presburger Arithmetic" (2006), with the members of von
//! Gleissenthall, Bjorner and Rybalchenko, "Cardinalities and Universal Quantifiers" (2016).
//!
//! Invariant: in any state of any instance, the new symbols can be given values that make all the facts true: to each
//! count and each region its real size, and to each member a process of its region, if there is one.

mod region;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::logic::{Evaluator, Frame, Op, Sort, Symbol, Term, Valuation};
use region::{Region, anyone, said_of, without_choices};

/// Regions in one partition. A count that would make more starts another, and is not related to those before it.
const MAX_REGIONS: usize = 64;

/// Something that is true of the symbols of a [`Census`].
pub struct Axiom {
    pub kind: AxiomKind,
    /// It is closed, but may have quantifiers and counts.
    pub formula: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AxiomKind {
    /// Regions are not negative in size, and add up to the set that they partition.
    Partition,
    /// A count is the sum over the named processes and the regions.
    Sum,
    /// A region that is not empty has a member.
    Member,
}

/// A region with the symbols for its size, and for a member once one has been asked for.
struct Part {
    region: Region,
    size: Term,
    member: Option<Term>,
}

/// The counts of one query.
pub struct Census {
    /// The window, whose ids need be neither processes nor distinct.
    named: Vec<Term>,
    /// For each of `named`: that it is a process, and the first to name that process.
    is_first: Vec<Term>,
    /// Each covers the processes that are not named.
    partitions: Vec<Vec<Part>>,
    /// The symbol of each count.
    counts: FxHashMap<Term, Term>,
    /// The symbol for the size of each region that there has been.
    sizes: Vec<(Term, Region)>,
    axioms: Vec<Axiom>,
    next_symbol: u32,
    /// New counts do not split the regions, so that the counts about members cannot ask for ever more members.
    pub is_settled: bool,
}

impl Census {
    /// Its symbols are those of `Frame::Counting` from `first_symbol` on.
    pub fn new(named: &[Term], first_symbol: u32) -> Self {
        let is_first = |(k, id): (usize, &Term)| id.is_process().and(&differs_from_all(id, &named[..k]));
        Self {
            named: named.to_vec(),
            is_first: named.iter().enumerate().map(is_first).collect(),
            partitions: Vec::new(),
            counts: FxHashMap::default(),
            sizes: Vec::new(),
            axioms: Vec::new(),
            next_symbol: first_symbol,
            is_settled: false,
        }
    }

    /// `ground`, whose only quantifiers are closed counts, with a symbol for each of those.
    pub fn without_counts(&mut self, ground: &Term) -> Term {
        ground.rewrite(&mut |part| match part.op() {
            _ if !part.has_count() => Some(part.clone()),
            Op::Count(_) => Some(self.symbol_of(part)),
            _ => None,
        })
    }

    /// The axioms that have come up since the last call.
    pub fn take_axioms(&mut self) -> Vec<Axiom> {
        std::mem::take(&mut self.axioms)
    }

    /// A member of each region that `model` says is not empty. The axioms of new members have yet to be taken.
    pub fn members<V: Valuation>(&mut self, model: &mut Evaluator<V>) -> Vec<Term> {
        let mut partitions = std::mem::take(&mut self.partitions);
        let inhabited = partitions.iter_mut().flatten().filter(|part| model.value(&part.size).sign().is_gt());
        let members = inhabited.map(|part| self.member_of(part)).collect();
        self.partitions = partitions;
        members
    }

    /// The symbol for the size of each region, with the count that it stands for.
    pub fn regions(&self) -> impl Iterator<Item = (Term, Term)> {
        self.sizes.iter().map(|(size, region)| {
            let binder = region.formula().first_unused_binder();
            (size.clone(), Term::count(binder, self.belongs(&Term::bound(binder), region)))
        })
    }

    /// The number of the first symbol that it has not used.
    pub fn next_symbol(&self) -> u32 {
        self.next_symbol
    }

    fn belongs(&self, process: &Term, region: &Region) -> Term {
        differs_from_all(process, &self.named).and(&said_of(&region.formula(), process))
    }

    fn member_of(&mut self, part: &mut Part) -> Term {
        if let Some(member) = &part.member {
            return member.clone();
        }
        let member = self.new_symbol(Sort::Index);
        let belongs = member.is_process().and(&self.belongs(&member, &part.region));
        self.state(AxiomKind::Member, Term::int(0).less(&part.size).implies(&belongs));
        part.member.insert(member).clone()
    }

    fn symbol_of(&mut self, count: &Term) -> Term {
        if let Some(known) = self.counts.get(count) {
            return known.clone();
        }
        let Op::Count(binder) = *count.op() else { unreachable!("only counts have symbols") };
        let holds_of = |id: &Term| count.args()[0].bind(&[binder], std::slice::from_ref(id));
        let of_named = self.named.iter().zip(&self.is_first).map(|(id, is_first)| is_first.and(&holds_of(id)));
        let mut cases = of_named.map(|condition| (condition, Term::int(1))).collect_vec();
        cases.extend(self.regions_of(&self.for_the_unnamed(&holds_of(&anyone()))));
        let summands = cases.into_iter().map(|(condition, size)| self.size_if(&condition, size)).collect_vec();

        let symbol = self.new_symbol(Sort::Int);
        self.state(AxiomKind::Sum, symbol.equals(&Term::total(summands)));
        self.counts.insert(count.clone(), symbol.clone());
        symbol
    }

    /// What `formula` comes to if `anyone` is none of the named. The writes of a step mostly vanish here.
    fn for_the_unnamed(&self, formula: &Term) -> Term {
        let is_named = self.named.iter().map(|id| anyone().equals(id)).collect_vec();
        let simplified = formula.rewrite(&mut |part| is_named.contains(part).then(|| Term::truth(false)));
        without_choices(&simplified)
    }

    /// The sizes of regions that partition the unnamed, each with the condition under which all its processes satisfy
    /// `formula`. If that is false, none does.
    fn regions_of(&mut self, formula: &Term) -> Vec<(Term, Term)> {
        for position in 0..self.partitions.len() {
            let parts = &self.partitions[position];
            let most = if self.is_settled { parts.len() } else { MAX_REGIONS };
            let Some(pieces) = Region::split_all(parts.iter().map(|part| &part.region), formula, most) else {
                continue;
            };
            let parts = std::mem::take(&mut self.partitions[position]);
            let (parts, cases) = self.refine(parts, pieces);
            self.partitions[position] = parts;
            return cases;
        }
        let size = Term::size().minus(&Term::how_many(self.is_first.iter().cloned()));
        let all = Part { region: Region::default(), size: self.new_size(&Region::default()), member: None };
        self.state(AxiomKind::Partition, all.size.equals(&size).and(&Term::int(0).at_most(&all.size)));
        let pieces = Region::split_all([&all.region], formula, MAX_REGIONS);
        let (parts, cases) = self.refine(vec![all], pieces.unwrap_or_else(|| vec![Region::halves(formula)]));
        if !self.is_settled {
            self.partitions.push(parts);
        }
        cases
    }

    /// Replaces each of `parts` by its `pieces`. Also returns the condition and the size of each piece.
    fn refine(&mut self, parts: Vec<Part>, pieces: Vec<Vec<(Region, Term)>>) -> (Vec<Part>, Vec<(Term, Term)>) {
        let mut finer = Vec::new();
        let mut cases = Vec::new();
        for (part, pieces) in parts.into_iter().zip(pieces) {
            if let [(_, condition)] = pieces.as_slice() {
                cases.push((condition.clone(), part.size.clone()));
                finer.push(part);
                continue;
            }
            let sizes = pieces.iter().map(|(region, _)| self.new_size(region)).collect_vec();
            let are_natural = Term::all(sizes.iter().map(|size| Term::int(0).at_most(size)));
            self.state(AxiomKind::Partition, part.size.equals(&Term::total(sizes.clone())).and(&are_natural));
            for ((region, condition), size) in pieces.into_iter().zip(sizes) {
                cases.push((condition, size.clone()));
                finer.push(Part { region, size, member: None });
            }
        }
        (finer, cases)
    }

    /// `size` if `condition` holds, and else 0. An `if` on a quantifier would double the sum that it stands in.
    fn size_if(&mut self, condition: &Term, size: Term) -> Term {
        if !condition.has_quantifier() {
            return Term::ite(condition, size, Term::int(0));
        }
        let summand = self.new_symbol(Sort::Int);
        self.state(AxiomKind::Sum, Term::ite(condition, summand.equals(&size), summand.equals(&Term::int(0))));
        summand
    }

    fn new_size(&mut self, region: &Region) -> Term {
        let size = self.new_symbol(Sort::Int);
        self.sizes.push((size.clone(), region.clone()));
        size
    }

    fn new_symbol(&mut self, sort: Sort) -> Term {
        self.next_symbol += 1;
        Term::read(Symbol { id: self.next_symbol - 1, frame: Frame::Counting }, sort, [])
    }

    fn state(&mut self, kind: AxiomKind, formula: Term) {
        self.axioms.push(Axiom { kind, formula });
    }
}

fn differs_from_all(id: &Term, others: &[Term]) -> Term {
    Term::all(others.iter().map(|other| id.differs(other)))
}
