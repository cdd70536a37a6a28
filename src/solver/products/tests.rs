use std::time::Duration;

use assert_cmd::Command;
use fastrand::Rng;
use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::logic::{Frame, Sort, Symbol, Term};
use crate::solver::{Answer, Population, Solver};

fn cell(id: u32, sort: Sort, subscripts: impl IntoIterator<Item = Term>) -> Term {
    Term::read(Symbol { id, frame: Frame::NOW }, sort, subscripts)
}

fn reals<const COUNT: usize>() -> [Term; COUNT] {
    std::array::from_fn(|id| cell(id as u32, Sort::Real, []))
}

fn square(term: &Term) -> Term {
    term.multiplied_by(term)
}

/// A model is checked against the formulas before it counts.
fn solve(formulas: &[Term]) -> Result<Answer, GaveUp> {
    let mut solver = Solver::new(Population::Any, &Budget::default());
    let answer = solver.check(formulas)?;
    assert!(!answer.is_sat() || formulas.iter().all(|formula| solver.model().holds(formula)));
    Ok(answer)
}

/// A delay breaks Fischer's lemma for drifting clocks, and one literal that has nothing to do with it.
fn drift() -> Vec<Term> {
    let [rho, t, x, y, dx, dy, other] = reals();
    let fast = Term::int(1).plus(&rho);
    let slow = Term::int(1).minus(&rho);
    let lemma = |x: &Term, y: &Term| x.multiplied_by(&slow).less(&y.multiplied_by(&fast));
    vec![
        rho.less(&Term::int(1)),
        Term::int(0).at_most(&rho),
        dx.at_most(&t.multiplied_by(&fast)),
        t.multiplied_by(&slow).at_most(&dy),
        lemma(&x, &y),
        lemma(&x.plus(&dx), &y.plus(&dy)).not(),
        other.less(&t),
    ]
}

#[test]
fn a_delay_keeps_the_lemma_of_drift_and_needs_each_premise() {
    let literals = drift();
    let mut solver = Solver::new(Population::Any, &Budget::default());
    assert_eq!(solver.check(&literals), Ok(Answer::Unsat));
    assert_eq!(solver.core(), [0, 1, 2, 3, 4, 5]);
    for dropped in 0..6 {
        let fewer = [&literals[..dropped], &literals[dropped + 1..]].concat();
        assert_eq!(solver.check(&fewer), Ok(Answer::Sat));
        assert!(fewer.iter().all(|literal| solver.model().holds(literal)));
    }
    // By now the solver tries pinned values first, which must not show in a core.
    assert_eq!(solver.check(&literals), Ok(Answer::Unsat));
    assert_eq!(solver.core(), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn strictness_matters() {
    let [x, y] = reals();
    let sum_of_squares = square(&x).plus(&square(&y));
    let twice = x.multiplied_by(&y).times(&2.into());
    let is_large = Term::int(3).less(&x);
    assert_eq!(solve(&[is_large.clone(), sum_of_squares.less(&twice)]), Ok(Answer::Unsat));
    assert_eq!(solve(&[is_large, sum_of_squares.at_most(&twice)]), Ok(Answer::Sat));
}

#[test]
fn an_irrational_model_is_neither_an_answer_nor_a_refutation() {
    let [x, y] = reals();
    assert_eq!(solve(&[square(&x).equals(&Term::int(2))]), Err(GaveUp::Undecided));
    assert_eq!(solve(&[square(&x).equals(&Term::int(49))]), Ok(Answer::Sat));
    let near_two = [Term::int(2).less(&y), y.times(&100.into()).less(&Term::int(201))];
    assert_eq!(solve(&[square(&x).equals(&y), Term::all(near_two)]), Ok(Answer::Sat));
}

#[test]
fn integers_stay_whole() {
    let [a, b] = [0, 1].map(|id| cell(id, Sort::Int, []));
    let factors_of = |number| {
        let is_proper = |factor: &Term| Term::int(1).less(factor).and(&factor.less(&Term::int(number)));
        solve(&[a.multiplied_by(&b).equals(&Term::int(number)), is_proper(&a), is_proper(&b)])
    };
    assert_eq!(factors_of(7), Ok(Answer::Unsat));
    assert_eq!(factors_of(15), Ok(Answer::Sat));
}

#[test]
fn cells_agree_just_where_their_subscripts_do() {
    let [i, j] = [0, 1].map(Term::witness);
    let [x, y] = [&i, &j].map(|process| cell(0, Sort::Real, [process.clone()]));
    let is_negative = x.multiplied_by(&y).less(&Term::int(0));
    assert_eq!(solve(&[is_negative.clone(), i.equals(&j)]), Ok(Answer::Unsat));
    assert_eq!(solve(&[is_negative, i.at_most(&j)]), Ok(Answer::Sat));
}

#[test]
fn what_is_learnt_of_one_cell_under_two_names_is_not_said_of_two_cells() {
    let [i, j] = [0, 1].map(Term::witness);
    let [x, y] = [&i, &j].map(|process| cell(0, Sort::Real, [process.clone()]));
    let mut solver = Solver::new(Population::Any, &Budget::default());
    solver.assert(&Term::int(1).less(&x).and(&square(&y).less(&x)));
    assert_eq!(solver.check(&[i.equals(&j)]), Ok(Answer::Unsat));
    assert_eq!(solver.check(&[i.differs(&j)]), Ok(Answer::Sat));
}

#[test]
fn an_id_can_be_a_factor() {
    let [x] = reals();
    let product = Term::size().multiplied_by(&x);
    let is_large = Term::int(2).less(&x);
    assert_eq!(solve(&[is_large.clone(), product.at_most(&Term::int(2))]), Ok(Answer::Unsat));
    assert_eq!(solve(&[is_large, product.equals(&Term::int(7)), Term::id(2).less(&Term::size())]), Ok(Answer::Sat));
}

#[test]
fn a_quantified_product_differs_from_process_to_process() {
    let [x] = reals();
    let each = cell(1, Sort::Real, [Term::bound(0)]).equals(&Term::bound(0).multiplied_by(&x));
    let [first, second] = [1, 2].map(|process| cell(1, Sort::Real, [Term::id(process)]));
    let mut solver = Solver::new(Population::Exactly(2), &Budget::default());
    solver.expect_quantifiers();
    solver.assert(&Term::forall(&[0], each));
    assert_eq!(solver.check(&[first.less(&second)]), Err(GaveUp::Undecided));
    assert_eq!(solver.check(&[Term::int(0).less(&x), second.less(&Term::int(0))]), Ok(Answer::Unsat));
}

#[test]
fn a_query_that_is_cut_short_leaves_the_solver_right() {
    let budget = Budget::default().in_turns();
    let mut solver = Solver::new(Population::Any, &budget);
    solver.limit_effort(Some(20));
    assert_eq!(solver.check(&drift()), Err(GaveUp::Undecided));
    solver.limit_effort(None);
    for micros in (0..40).map(|step| 100 * step) {
        budget.start_turn(Some(std::time::Instant::now() + Duration::from_micros(micros)));
        assert!(matches!(solver.check(&drift()), Ok(Answer::Unsat) | Err(GaveUp::Preempted)));
        assert!(matches!(solver.check(&drift()[1..]), Ok(Answer::Sat) | Err(GaveUp::Preempted)));
    }
    budget.start_turn(None);
    assert_eq!(solver.check(&drift()), Ok(Answer::Unsat));
}

/// A term, and the same as SMT-LIB text that no code of the solver has written.
struct Written {
    term: Term,
    text: String,
}

const DECLARATIONS: &str = "(set-logic QF_NRA) (declare-const x0 Real) (declare-const x1 Real) (declare-const p Bool)
    (declare-const a0 Real) (declare-const a1 Real) (declare-const same Bool) (assert (=> same (= a0 a1)))";

fn random_number(random: &mut Rng, depth: u32) -> Written {
    let k = random.u32(0..2);
    let kind = if depth == 0 { random.u32(0..3) } else { random.u32(2..9) };
    let (term, text) = match kind {
        0 => (cell(k, Sort::Real, []), format!("x{k}")),
        1 => (cell(2, Sort::Real, [Term::witness(k as usize)]), format!("a{k}")),
        2 => {
            let value = random.i64(0..4);
            (Term::int(value), format!("{value}.0"))
        }
        _ => {
            let [a, b] = [(); 2].map(|()| random_number(random, depth - 1));
            let (term, function) = match kind {
                3 => (a.term.plus(&b.term), "+"),
                4 => (a.term.minus(&b.term), "-"),
                5 => (Term::ite(&cell(3, Sort::Bool, []), a.term, b.term), "ite p"),
                _ => (a.term.multiplied_by(&b.term), "*"),
            };
            (term, format!("({function} {} {})", a.text, b.text))
        }
    };
    Written { term, text }
}

fn random_literal(random: &mut Rng) -> Written {
    let [a, b] = [2, 1].map(|depth| random_number(random, depth));
    let (term, function) = match random.u32(0..8) {
        0 => return Written { term: Term::witness(0).equals(&Term::witness(1)), text: "same".to_owned() },
        1 => (a.term.equals(&b.term), "="),
        2 | 3 => (a.term.at_most(&b.term), "<="),
        4 | 5 => (b.term.less(&a.term), ">"),
        _ => (a.term.less(&b.term), "<"),
    };
    Written { term, text: format!("({function} {} {})", a.text, b.text) }
}

fn random_clause(random: &mut Rng) -> Written {
    let literals = (0..1 + random.u32(0..4) / 3).map(|_| random_literal(random)).collect_vec();
    let text = format!("(or false {})", literals.iter().map(|literal| &literal.text).format(" "));
    Written { term: Term::any(literals.into_iter().map(|literal| literal.term)), text }
}

/// Each model is evaluated, and each core goes to cvc5, which has no nlsat in it, and must not find a model.
#[test]
fn random_queries_agree_with_cvc5() {
    let mut random = Rng::with_seed(7);
    let mut script = DECLARATIONS.to_owned();
    let mut answers = Vec::new();
    for _ in 0..60 {
        let mut solver = Solver::new(Population::Any, &Budget::default());
        solver.limit_effort(Some(100_000));
        let kept = random_clause(&mut random);
        solver.assert(&kept.term);
        for _ in 0..4 {
            let assumed = (0..5).map(|_| random_clause(&mut random)).collect_vec();
            let terms = assumed.iter().map(|clause| clause.term.clone()).collect_vec();
            let answer = solver.check(&terms).ok();
            if answer == Some(Answer::Sat) {
                assert!(terms.iter().chain([&kept.term]).all(|term| solver.model().holds(term)), "{terms:?}");
            } else if answer == Some(Answer::Unsat) {
                let core = solver.core().into_iter().map(|k| &assumed[k].text).join(" ");
                script += &format!("(push) (assert (and {} {core})) (check-sat) (pop)\n", kept.text);
            }
            answers.push(answer);
        }
    }
    let count = |wanted| answers.iter().filter(|answer| **answer == wanted).count();
    let counts = [Some(Answer::Sat), Some(Answer::Unsat), None].map(count);
    assert!(counts[0] > 50 && counts[1] > 50 && counts[2] < 12, "{counts:?}");

    let options = ["--lang=smt2", "--incremental", "--rlimit-per=20000"];
    let Ok(judged) = Command::new("cvc5").args(options).write_stdin(script).output() else {
        return assert!(std::env::var_os("CI").is_none(), "cannot run cvc5");
    };
    let verdicts = String::from_utf8(judged.stdout).unwrap();
    let count = |wanted| verdicts.lines().filter(|verdict| *verdict == wanted).count();
    assert_eq!(count("unsat") + count("unknown"), counts[1], "{verdicts}");
    assert!(count("unknown") < counts[1] / 10, "{verdicts}");
}
