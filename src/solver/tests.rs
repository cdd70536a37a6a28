use itertools::Itertools;

use super::*;
use crate::logic::Frame;

const COLOUR: Sort = Sort::Enum { id: Some(0), size: 9 };

fn cell(id: u32, sort: Sort, subscripts: impl IntoIterator<Item = Term>) -> Term {
    Term::read(Symbol { id, frame: Frame::NOW }, sort, subscripts)
}

fn random_id(random: &mut fastrand::Rng, depth: u32) -> Term {
    match random.u32(0..if depth == 0 { 5 } else { 7 }) {
        0 => Term::id(random.usize(0..4)),
        1 => Term::slot(random.usize(0..3)),
        2 => Term::witness(random.usize(0..2)),
        3 => cell(random.u32(0..2), Sort::Id, []),
        4 => Term::size(),
        5 => cell(2, Sort::Index, [random_id(random, depth - 1)]),
        _ => Term::ite(&random_atom(random, 0), random_id(random, depth - 1), random_id(random, depth - 1)),
    }
}

fn random_atom(random: &mut fastrand::Rng, depth: u32) -> Term {
    let a = random_id(random, depth);
    let b = random_id(random, depth);
    let atom = match random.u32(0..5) {
        0 => a.less(&b),
        1 => cell(3, Sort::Bool, [a, b]),
        2 => cell(4, COLOUR, [a]).equals(&cell(4, COLOUR, [b])),
        3 => cell(4, COLOUR, [a]).equals(&Term::member(COLOUR, random.usize(7..9))),
        _ => a.equals(&b),
    };
    atom.with_sign(random.bool())
}

fn random_integer(random: &mut fastrand::Rng, depth: u32) -> Term {
    let plain = match random.u32(0..if depth == 0 { 4 } else { 5 }) {
        0 => Term::int(0),
        1 | 2 => cell(random.u32(5..8), Sort::Int, []),
        3 => cell(8, Sort::Int, [Term::witness(random.usize(0..3))]),
        _ => Term::ite(&random_difference(random, 0), random_integer(random, 0), random_integer(random, 0)),
    };
    plain.plus(&Term::int(random.i64(-2..=2)))
}

fn random_difference(random: &mut fastrand::Rng, depth: u32) -> Term {
    let a = random_integer(random, depth);
    let b = random_integer(random, depth);
    let atom = match random.u32(0..6) {
        0 => Term::witness(random.usize(0..3)).equals(&Term::witness(random.usize(0..3))),
        1 | 2 => a.equals(&b),
        _ => a.less(&b),
    };
    atom.with_sign(random.bool())
}

#[test]
fn on_ids_the_sat_core_agrees_with_z3_and_its_models_and_cores_are_right() {
    compare_with_z3(random_atom);
}

#[test]
fn so_it_does_on_differences_of_integers() {
    compare_with_z3(random_difference);
}

fn compare_with_z3(random_atom: fn(&mut fastrand::Rng, u32) -> Term) {
    let mut random = fastrand::Rng::with_seed(1);
    let budget = Budget::default();
    let mut answers = Vec::new();
    for round in 0..150 {
        let population = if round % 3 == 0 { Population::Exactly(3) } else { Population::Any };
        let mut core = Solver::new(population, &budget);
        let mut z3 = Solver::new(population, &budget);
        z3.backend.start_z3();
        for _ in 0..4 {
            let mut clause = || Term::any((0..random.u32(1..3)).map(|_| random_atom(&mut random, 1)));
            let kept = clause();
            let assumed = (0..9).map(|_| clause()).collect_vec();
            core.assert(&kept);
            z3.assert(&kept);
            let answer = core.check(&assumed).unwrap();
            assert_eq!(answer, z3.check(&assumed).unwrap(), "{kept:?} {assumed:?}");
            if answer.is_sat() {
                for solver in [&core, &z3] {
                    assert!(
                        assumed.iter().chain([&kept]).all(|formula| solver.model().holds(formula)),
                        "{kept:?} {assumed:?}"
                    );
                }
            } else {
                let enough = core.core().into_iter().map(|k| assumed[k].clone()).collect_vec();
                assert_eq!(z3.check(&enough).unwrap(), Answer::Unsat);
            }
            answers.push((answer.is_sat(), !core.backend.is_on_z3()));
        }
    }
    let counts = answers.into_iter().counts();
    assert!(counts[&(true, true)] > 40 && counts[&(false, true)] > 40, "{counts:?}");
}

#[test]
fn the_sat_core_places_ids_between_near_constants() {
    let ids = (0..4).map(Term::witness).collect_vec();
    let mut solver = Solver::new(Population::Any, &Budget::default());
    solver.assert(&Term::size().equals(&Term::id(3)));
    assert_eq!(solver.check(&[Term::distinct(&ids[..3])]), Ok(Answer::Sat));
    let values = ids[..3].iter().map(|id| solver.model().value(id).to_string()).sorted().collect_vec();
    assert_eq!(values, ["1", "2", "3"]);
    assert_eq!(solver.check(&[Term::distinct(&ids)]), Ok(Answer::Unsat));
    assert!(!solver.backend.is_on_z3());
}

#[test]
fn a_ring_of_differences_is_refuted_just_when_it_is_one_short() {
    let ring = (0..5).map(|k| cell(k, Sort::Int, [])).collect_vec();
    let mut solver = Solver::new(Population::Any, &Budget::default());
    ring.iter().tuple_windows().for_each(|(a, b)| solver.assert(&a.less(b)));
    let spans = |most| [ring[4].minus(&ring[0]).at_most(&Term::int(most))];
    assert_eq!(solver.check(&spans(3)), Ok(Answer::Unsat));
    assert_eq!(solver.check(&spans(4)), Ok(Answer::Sat));
    assert!(!solver.backend.is_on_z3());
}

#[test]
fn what_is_no_difference_of_integers_goes_to_z3() {
    let [a, b] = [0, 1].map(|k| cell(k, Sort::Int, []));
    let [x, y] = [2, 3].map(|k| cell(k, Sort::Real, []));
    let one = Term::int(1);
    // Each would be refuted if it were taken for a difference of small integers.
    let formulas = [
        x.less(&y).and(&y.less(&x.plus(&one))),
        a.plus(&b).equals(&Term::int(2)).and(&a.equals(&b)),
        a.times(&2.into()).equals(&b).and(&a.less(&b)),
        a.less(&Term::int(1 << 32)).and(&one.less(&a)),
    ];
    for formula in formulas {
        let mut solver = Solver::new(Population::Any, &Budget::default());
        assert_eq!(solver.check(std::slice::from_ref(&formula)), Ok(Answer::Sat), "{formula:?}");
        assert!(solver.model().holds(&formula) && solver.backend.is_on_z3());
    }
}

#[test]
fn so_do_hundreds_of_integers() {
    let mut solver = Solver::new(Population::Any, &Budget::default());
    (0..400).for_each(|k| solver.assert(&Term::int(0).less(&cell(0, Sort::Int, [Term::witness(k)]))));
    assert_eq!(solver.check(&[]), Ok(Answer::Sat));
    assert!(solver.backend.is_on_z3());
}

#[test]
fn numbers_come_back_exact() {
    let x = cell(0, Sort::Real, []);
    for text in ["-1/2", "49/3", "1000000000000000000000000000000"] {
        let mut solver = Solver::new(Population::Any, &Budget::default());
        solver.assert(&x.equals(&Term::number(text.parse().unwrap())));
        assert!(solver.check(&[]).unwrap().is_sat());
        assert_eq!(solver.model().value(&x).to_string(), text);
    }
}

#[test]
fn a_query_past_its_effort_is_undecided_and_the_solver_stays_right() {
    for sort in [Sort::Index, Sort::Int] {
        let pigeons = (0..7).map(|k| cell(k, sort, [])).collect_vec();
        let mut solver = Solver::new(Population::Exactly(5), &Budget::default());
        pigeons.iter().for_each(|pigeon| solver.assert(&Term::any((0..6).map(|hole| pigeon.equals(&Term::int(hole))))));
        solver.limit_effort(Some(20));
        assert_eq!(solver.check(&[Term::distinct(&pigeons)]), Err(GaveUp::Undecided));
        solver.limit_effort(None);
        assert_eq!(solver.check(&[Term::distinct(&pigeons)]), Ok(Answer::Unsat));
        assert_eq!(solver.check(&[Term::distinct(&pigeons[1..])]), Ok(Answer::Sat));
    }
}

/// A balanced tree of `if`s on the bits 10, 11, ... whose leaves are `values`.
fn tree_of(values: &[Term], bit: u32) -> Term {
    match values {
        [only] => only.clone(),
        _ => {
            let (left, right) = values.split_at(values.len() / 2);
            Term::ite(&cell(10 + bit, Sort::Bool, []), tree_of(left, bit + 1), tree_of(right, bit + 1))
        }
    }
}

#[test]
fn a_cell_of_a_large_enum_holds_one_member_however_few_are_named() {
    const PLACE: Sort = Sort::Enum { id: Some(0), size: 70 };
    let [a, b] = [0, 1].map(Term::witness);
    let is_at = |process: &Term, place| cell(0, PLACE, [process.clone()]).equals(&Term::member(PLACE, place));
    let mut solver = Solver::new(Population::Any, &Budget::default());
    let both = [is_at(&a, 5), is_at(&b, 9)];
    assert!(solver.check(&both).unwrap().is_sat());
    assert_eq!(solver.check(&[Term::all(both), a.equals(&b)]), Ok(Answer::Unsat));

    // Each model is in a place that is not ruled out yet, until all are.
    let mut visited = Vec::new();
    while solver.check(&[]).unwrap().is_sat() {
        let place = solver.model().value(&cell(0, PLACE, [a.clone()])).to_i64().unwrap() as usize;
        assert!(!visited.contains(&place));
        visited.push(place);
        solver.assert(&is_at(&a, place).not());
    }
    assert_eq!(visited.len(), 70);
}

#[test]
fn a_wide_tree_has_just_the_values_at_its_leaves() {
    const PLACE: Sort = Sort::Enum { id: Some(0), size: 200 };
    let x = cell(0, Sort::Int, []);
    let evens = (0..200).step_by(2);
    let places = tree_of(&evens.clone().map(|k| Term::member(PLACE, k)).collect_vec(), 0);
    let numbers = tree_of(&evens.map(|k| x.plus(&Term::int(k as i64))).collect_vec(), 0);
    let mut solver = Solver::new(Population::Any, &Budget::default());
    for k in [0, 1, 98, 99, 198, 199] {
        let is_place = places.equals(&Term::member(PLACE, k));
        let is_number = numbers.minus(&x).times(&3.into()).equals(&Term::int(3 * k as i64));
        for formula in [is_place, is_number] {
            let answer = solver.check(std::slice::from_ref(&formula)).unwrap();
            assert_eq!(answer.is_sat(), k % 2 == 0, "{k}");
            assert!(!answer.is_sat() || solver.model().holds(&formula));
        }
    }
    assert_eq!(solver.check(&[numbers.less(&x)]), Ok(Answer::Unsat));
    assert_eq!(solver.check(&[numbers.at_most(&x)]), Ok(Answer::Sat));
}
