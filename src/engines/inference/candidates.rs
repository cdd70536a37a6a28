//! Small cubes that no sample meets: the candidates for lemmas.

use itertools::Itertools;

use super::plan::{first_moves, sampled_sizes};
use super::sampled::SampledStates;
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::unmet::{Bits, Column, minimal_unmet};
use crate::engines::views::cells_in_view;
use crate::logic::cube::{Cube, as_exclusions, consequences, is_numeric, slots_of};
use crate::logic::{Constraint, Rational, Relation, Sort, Term};
use crate::model::{Model, Role};

/// Subsets are tried by size, as long as there are at most this many of the size.
const MAX_SUBSETS: usize = 6000;
/// With more literals than this, their cubes are not enumerated.
const MAX_VOCABULARY: usize = 70;
/// A guess about this many processes keeps their wiring, and the processes that it leads to. The samples have too few
/// wirings to show that any of it can go.
const LEAST_WIRED: u32 = 3;

/// Whether a cube that no sample meets will do as a guess.
type Accept<'a> = dyn FnMut(&Cube) -> Result<bool, GaveUp> + 'a;

/// The literals that speak only of some of the slots, with their truth in the samples.
struct Projection<'a> {
    /// One bit for each slot.
    slots: u32,
    literals: Vec<&'a Term>,
    truths: Vec<Bits>,
    /// Literals that are part of each of its cubes. The `truths` are false where these are.
    kept: Vec<&'a Term>,
}

impl<'a> Projection<'a> {
    fn new(sampled: &mut SampledStates, literals: &'a [Term], slots: u32) -> Self {
        let literals = literals.iter().filter(|literal| slots_of(literal) & !slots == 0).collect_vec();
        Self { slots, truths: sampled.truths(&literals, slots), literals, kept: Vec::new() }
    }

    /// The same, with the wiring of the slots in each cube.
    fn keeping_wiring(sampled: &mut SampledStates, literals: &'a [Term], slots: u32) -> Self {
        let mut part = Self::new(sampled, literals, slots);
        let is_wiring = part.literals.iter().map(|literal| sampled.wiring.includes(literal)).collect_vec();
        if slots.count_ones() < LEAST_WIRED || !is_wiring.contains(&false) {
            return part;
        }
        for position in is_wiring.iter().positions(|is_wiring| *is_wiring).rev() {
            part.kept.push(part.literals.remove(position));
            let holds = part.truths.remove(position);
            for truth in &mut part.truths {
                truth.iter_mut().zip(&holds).for_each(|(word, mask)| *word &= mask);
            }
        }
        part
    }

    /// Whether some sample satisfies all the literals at these positions.
    fn is_met(&self, subset: &[usize]) -> bool {
        let Some((first, rest)) = subset.split_first() else { return true };
        let with_rest = |k: usize, word: u64| rest.iter().fold(word, |word, &other| word & self.truths[other][k]);
        self.truths[*first].iter().enumerate().any(|(k, &word)| word != 0 && with_rest(k, word) != 0)
    }

    /// The subsets of this size that use all of the part's slots and that no sample meets.
    fn unmet(&self, size: usize) -> Vec<Vec<usize>> {
        let masks = self.literals.iter().map(|literal| slots_of(literal)).collect_vec();
        let always_used = self.kept.iter().fold(0, |used, literal| used | slots_of(literal));
        let mut found = Vec::new();
        each_subset(self.literals.len(), size, &mut Vec::new(), &mut |subset| {
            if subset.iter().fold(always_used, |used, &k| used | masks[k]) == self.slots && !self.is_met(subset) {
                found.push(subset.to_vec());
            }
        });
        found
    }

    fn uses_all_slots(&self, subset: &[usize]) -> bool {
        let literals = subset.iter().map(|&k| self.literals[k]).chain(self.kept.iter().copied());
        literals.fold(0, |used, literal| used | slots_of(literal)) == self.slots
    }

    fn cube(&self, subset: &[usize]) -> Cube {
        Cube::new(subset.iter().map(|&k| self.literals[k]).chain(self.kept.iter().copied()).cloned())
    }
}

/// Visits each way to extend `chosen` to `size` ascending numbers below `count`. It allocates nothing.
fn each_subset(count: usize, size: usize, chosen: &mut Vec<usize>, visit: &mut impl FnMut(&[usize])) {
    if chosen.len() == size {
        return visit(chosen);
    }
    for next in chosen.last().map_or(0, |last| last + 1)..count {
        chosen.push(next);
        each_subset(count, size, chosen, visit);
        chosen.pop();
    }
}

/// The binomial coefficient, or something huge if that overflows.
fn subsets(count: usize, size: usize) -> usize {
    (0..size).fold(1, |ways: usize, k| ways.saturating_mul(count.saturating_sub(k)) / (k + 1))
}

/// A part of `cube`, as narrow and short as can be, that no sample meets and that `accept` takes.
pub fn smallest_unmet(sampled: &mut SampledStates, cube: &Cube, accept: &mut Accept) -> Result<Option<Cube>, GaveUp> {
    let max_width = sampled.max_width();
    let literals = [consequences(cube), cube.literals.clone()].concat();
    let by_width = (0..1u32 << cube.width).into_group_map_by(|slots| slots.count_ones() as usize);
    for width in 0..=cube.width.min(max_width) {
        let mut choices = by_width[&width].clone();
        choices.retain(|&slots| slots.count_ones() < LEAST_WIRED || sampled.wiring.is_closed(cube, slots));
        let mut parts = Vec::new();
        for slots in choices {
            sampled.budget.check()?;
            parts.push(Projection::keeping_wiring(sampled, &literals, slots));
        }
        parts.retain(|part| max_width > 0 && !part.is_met(&(0..part.literals.len()).collect_vec()));
        let most = parts.iter().map(|part| part.literals.len()).max().unwrap_or(0);
        for size in (1..=most).take_while(|&size| subsets(most, size) <= MAX_SUBSETS) {
            let mut candidates = Vec::new();
            for part in &parts {
                sampled.budget.check()?;
                candidates.extend(part.unmet(size).iter().map(|subset| part.cube(subset)));
            }
            for candidate in candidates.into_iter().sorted_by_key(numeric_cost) {
                if accept(&candidate)? {
                    return Ok(Some(candidate));
                }
            }
        }
        for part in &parts {
            if let Some(candidate) = shrink(part, accept)? {
                return Ok(Some(candidate));
            }
        }
    }
    Ok(None)
}

/// `guess`, said of nearly all the members of a large enum where the samples allow that. One lemma then does for many.
pub fn widened(
    sampled: &mut SampledStates,
    mut guess: Cube,
    large_enum: usize,
    accept: &mut Accept,
) -> Result<Cube, GaveUp> {
    for literal in guess.literals.clone() {
        let Some(exclusions) = as_exclusions(&literal).filter(|others| others.len() >= large_enum) else { continue };
        let rest = guess.literals.iter().filter(|other| **other != literal).cloned().collect_vec();
        let with = |literals: Vec<Term>| Cube::new(rest.iter().cloned().chain(literals));
        let most = exclusions.len() / 2;
        let needed = exclusions.into_iter().filter(|exclusion| sampled.is_met(&with(vec![exclusion.not()])));
        let needed = needed.take(most + 1).collect_vec();
        if (1..=most).contains(&needed.len()) && accept(&with(needed.clone()))? {
            guess = with(needed);
        }
    }
    Ok(guess)
}

/// Simple comparisons make the lemmas that are most likely to be true, and to cover the most.
fn numeric_cost(cube: &Cube) -> usize {
    let cost = |Constraint { expression, relation }| {
        let constant = usize::from(expression.constant.abs() > Rational::ONE);
        2 + expression.terms.len() + 2 * constant + usize::from(relation == Relation::Eq)
    };
    cube.literals.iter().filter(|literal| is_numeric(literal)).filter_map(Constraint::of).map(cost).sum()
}

/// Drops literals one at a time, where there are too many subsets to try.
fn shrink(part: &Projection, accept: &mut Accept) -> Result<Option<Cube>, GaveUp> {
    let mut kept = (0..part.literals.len()).collect_vec();
    if !accept(&part.cube(&kept))? {
        return Ok(None);
    }
    for dropped in (0..part.literals.len()).rev() {
        let fewer = kept.iter().copied().filter(|&k| k != dropped).collect_vec();
        if !part.is_met(&fewer) && accept(&part.cube(&fewer))? {
            kept = fewer;
        }
    }
    Ok(Some(part.cube(&kept)))
}

/// Every minimal cube of up to three literals about the locations, flags and pointers of two processes that no sample meets.
pub fn discrete_candidates(sampled: &mut SampledStates, model: &Model) -> Vec<Cube> {
    discrete_cubes(sampled, model, &[3, 3, 3])
}

/// The denials of such cubes, from samples of their own, for another engine's guesses. They include pairs of literals about
/// three processes, which say that a pointer or a relation is one to one.
pub fn discrete_guesses(task: Task) -> Result<Vec<Term>, GaveUp> {
    const LARGEST_SAMPLED: usize = 4;
    let mut sampled = SampledStates::new(task.system, sampled_sizes(task), task.budget);
    sampled.grow_to(first_moves(task))?;
    sampled.extend_to(LARGEST_SAMPLED)?;
    Ok(discrete_cubes(&mut sampled, task.model(), &[3, 3, 3, 2]).iter().map(Cube::denial).collect())
}

/// `longest` has the most literals for a cube of each width. The shortest cubes come first.
fn discrete_cubes(sampled: &mut SampledStates, model: &Model, longest: &[usize]) -> Vec<Cube> {
    let widest = sampled.max_width();
    if widest == 0 || vocabulary(model, widest.min(2)).len() > MAX_VOCABULARY {
        return Vec::new();
    }
    let mut cubes = Vec::new();
    for (width, &longest) in (0..=widest).zip(longest) {
        let vocabulary = vocabulary(model, width);
        let mut part = Projection::new(sampled, &vocabulary, (1 << width) - 1);
        let cells = vocabulary.iter().map(|literal| literal.find(&mut |it| it.as_symbol().is_some())).collect_vec();
        let subjects = cells.iter().map(|cell| cells.iter().take_while(|other| *other != cell).count());
        let columns = subjects.zip(part.truths.drain(..)).map(|(subject, truth)| Column { subject, truth });
        let unmet = minimal_unmet(&columns.collect_vec(), longest);
        cubes.extend(unmet.iter().filter(|subset| part.uses_all_slots(subset)).map(|subset| part.cube(subset)));
    }
    let mut found: Vec<Cube> = Vec::new();
    for cube in cubes.into_iter().sorted_by_key(|cube| cube.literals.len()) {
        if !found.iter().any(|earlier| earlier.covers(&cube)) {
            found.push(cube);
        }
    }
    found
}

/// A cube that no sample meets, from [`unmet_with`].
pub struct Unmet {
    pub literals: Vec<Term>,
    /// The one that was taken from `others`.
    pub other: Term,
}

/// Cubes of `core`, at most one of `given` and one of `others`, that no sample meets and that need `core`.
pub fn unmet_with(
    sampled: &mut SampledStates,
    core: &Term,
    given: &[Term],
    others: &[Term],
    width: usize,
) -> Vec<Unmet> {
    if width > sampled.max_width() || sampled.max_width() == 0 {
        return Vec::new();
    }
    let literals = [std::slice::from_ref(core), given, others].concat();
    let part = Projection::new(sampled, &literals, (1 << width) - 1);
    let mut unmet = Vec::new();
    for other in 1 + given.len()..literals.len() {
        let mut subsets = [vec![0, other]].into_iter().chain((1..=given.len()).map(|k| vec![0, k, other]));
        if let Some(subset) = subsets.find(|subset| !part.is_met(subset) && part.is_met(&subset[1..])) {
            let chosen = subset.iter().map(|&k| literals[k].clone()).collect();
            unmet.push(Unmet { literals: chosen, other: literals[other].clone() });
        }
    }
    unmet.sort_by_key(|unmet| slots_of(&unmet.other));
    unmet
}

/// The literals about locations, flags and pointers of `width` processes.
pub fn vocabulary(model: &Model, width: usize) -> Vec<Term> {
    let slots = (0..width).map(Term::slot).collect_vec();
    let is_of_the_state =
        |cell: &Term| cell.as_symbol().and_then(|it| model.variable(it)).is_some_and(|it| it.role == Role::State);
    let cells = cells_in_view(model, width).into_iter().filter(is_of_the_state);
    let literals = cells.flat_map(|cell| match cell.sort() {
        Sort::Bool => vec![cell.not(), cell],
        sort @ Sort::Enum { size, .. } => (0..size as usize).map(|k| cell.equals(&Term::member(sort, k))).collect(),
        Sort::Index => {
            slots.iter().cloned().chain([Term::none()]).map(|id| cell.equals(&id)).chain([cell.is_process()]).collect()
        }
        _ => Vec::new(),
    });
    literals.filter(|literal| !literal.is_true()).collect()
}
