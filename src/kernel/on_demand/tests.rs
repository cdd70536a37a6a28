//! One query is asked about many states, each given in full. Its answers must be those of plain evaluation, so an instance
//! that one state has called for may not be false of another.

use fastrand::Rng;
use itertools::Itertools;

use crate::base::budget::Budget;
use crate::front::network::Network;
use crate::kernel::{Processes, Query, System, Window};
use crate::logic::{BinderId, Term};
use crate::model::Model;

const MODEL: &str = "global flag[i]: bool  global link[i, j]: bool  global next[i]: index  global head: index";
const BINDERS: usize = 4;
const WITNESSES: usize = 4;
const LARGEST: usize = 5;

/// A state, with what is read through `none` at position 0, and the processes that the witnesses stand for.
struct World {
    n: usize,
    flag: Vec<bool>,
    link: Vec<Vec<bool>>,
    next: Vec<usize>,
    head: usize,
    witnesses: Vec<usize>,
}

/// Its numbers are those of binders.
enum Atom {
    Flag(usize),
    Link(usize, usize),
    Same(usize, usize),
    Next(usize, usize),
}

/// For all processes, some atom has its sign.
struct Clause(Vec<(Atom, bool)>);

impl World {
    /// Each process is a witness, the head, or what the pointers lead to from process 1.
    fn random(random: &mut Rng) -> Self {
        let n = random.usize(1..=LARGEST);
        let mut next = (0..=n).map(|_| random.usize(..=n)).collect_vec();
        let head = if random.bool() { 0 } else { random.usize(1..=n) };
        let named = random.usize(n.saturating_sub(2).max(1)..=n.min(WITNESSES));
        let chain = [1].into_iter().chain(named + 1..=n);
        chain.tuple_windows().for_each(|(from, to)| next[from] = to);
        let mut flags = || (0..=n).map(|id| id > 0 && random.usize(..5) > 0).collect_vec();
        let flag = flags();
        let link = (0..=n).map(|_| flags()).collect();
        Self { n, flag, link, next, head, witnesses: (0..WITNESSES).map(|k| 1 + k % named).collect() }
    }

    fn satisfies(&self, clause: &Clause) -> bool {
        let truth = |atom: &Atom, ids: &[usize]| match *atom {
            Atom::Flag(i) => self.flag[ids[i]],
            Atom::Link(i, j) => self.link[ids[i]][ids[j]],
            Atom::Same(i, j) => ids[i] == ids[j],
            Atom::Next(i, j) => self.next[ids[i]] == ids[j],
        };
        let mut tuples = itertools::repeat_n(1..=self.n, BINDERS).multi_cartesian_product();
        tuples.all(|ids| clause.0.iter().any(|(atom, sign)| truth(atom, &ids) == *sign))
    }

    fn description(&self, model: &Model) -> Term {
        let [flag, link, next, head] = &model.variables[..] else { unreachable!("the model has four variables") };
        let id = |id: usize| if id == 0 { Term::none() } else { Term::id(id) };
        let mut facts = vec![Term::size().equals(&id(self.n)), head.read([]).equals(&id(self.head))];
        facts.extend(self.witnesses.iter().enumerate().map(|(k, &process)| Term::witness(k).equals(&id(process))));
        for i in 0..=self.n {
            facts.push(flag.read([id(i)]).with_sign(self.flag[i]));
            facts.push(next.read([id(i)]).equals(&id(self.next[i])));
            facts.extend((0..=self.n).map(|j| link.read([id(i), id(j)]).with_sign(self.link[i][j])));
        }
        Term::all(facts)
    }
}

impl Clause {
    /// It mentions every binder.
    fn random(random: &mut Rng) -> Self {
        let literal = |own: usize| {
            let other = (own + random.usize(1..BINDERS)) % BINDERS;
            match random.usize(..6) {
                0 | 1 => (Atom::Flag(own), random.usize(..4) > 0),
                2 | 3 => (Atom::Link(own, other), random.usize(..4) > 0),
                4 => (Atom::Same(own, other), true),
                _ => (Atom::Next(own, other), false),
            }
        };
        Self((0..BINDERS).map(literal).collect())
    }

    fn formula(&self, model: &Model) -> Term {
        let [flag, link, next, _] = &model.variables[..] else { unreachable!("the model has four variables") };
        let bound = |binder: usize| Term::bound(binder as BinderId);
        let term = |atom: &Atom| match *atom {
            Atom::Flag(i) => flag.read([bound(i)]),
            Atom::Link(i, j) => link.read([bound(i), bound(j)]),
            Atom::Same(i, j) => bound(i).equals(&bound(j)),
            Atom::Next(i, j) => next.read([bound(i)]).equals(&bound(j)),
        };
        Term::any(self.0.iter().map(|(atom, sign)| term(atom).with_sign(*sign))).closed()
    }
}

#[test]
fn instances_on_demand_give_the_answers_of_plain_evaluation() {
    const QUERIES: u64 = 6;
    const WORLDS: usize = 10;
    let network = Network::parse(MODEL).unwrap();
    let model = &network.model;
    let budget = Budget::default();
    let system = System::new(model, &budget).unwrap();
    let mut answers = Vec::new();
    for seed in 0..QUERIES {
        let mut random = Rng::with_seed(seed);
        let clauses = [(); 2].map(|()| Clause::random(&mut random));
        let [first, second] = clauses.each_ref().map(|clause| clause.formula(model));
        let window = [model.variables[3].read([])].into_iter().chain((0..WITNESSES).map(Term::witness)).collect_vec();
        assert!(super::is_costly(&first, window.len()));
        let mut query = Query::new(&system.semantics, Processes::Window(Window::over(window)), &budget).unwrap();
        for _ in 0..WORLDS {
            let world = World::random(&mut random);
            let state = query.guarded(&world.description(model)).unwrap();
            let [a, b] = clauses.each_ref().map(|clause| world.satisfies(clause));
            let cases = [(first.clone(), a), (first.or(&second), a || b), (first.implies(&second), !a || b)];
            for (formula, truth) in cases {
                let flag = query.flag_for(&formula).unwrap();
                assert_eq!(query.is_sat(&[state.clone(), flag]).unwrap(), truth, "seed {seed}: {formula:?}");
                answers.push(truth);
            }
        }
    }
    let counts = answers.into_iter().counts();
    assert!(counts[&true] >= 30 && counts[&false] >= 30, "{counts:?}");
}
