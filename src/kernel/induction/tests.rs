use super::*;
use crate::front::network::Network;

const LOCK: &str = "global owner: index = none
    automaton p(i) {
        initial location idle
        location busy
        transition idle -> busy { when owner = none; owner := i }
        transition busy -> idle { owner := none }
    }
    property mutex: forall i, j: q[i] = busy and q[j] = busy implies i = j
    lemma owned: forall i: q[i] = busy implies owner = i
    lemma never: forall i: q[i] = idle";

fn formulas(network: &Network) -> Vec<Term> {
    network.model.properties.iter().map(|property| property.formula.clone()).collect()
}

fn prove(system: &System, known: &[Proof], candidates: &[Term]) -> Result<Option<Vec<Proof>>, GaveUp> {
    Conjecture { system, known, candidates, budget: &Budget::default() }.prove_all()
}

#[test]
fn a_known_invariant_is_assumed_and_a_failed_candidate_is_not() {
    let network = Network::parse(LOCK).unwrap();
    let system = System::new(&network.model, &Budget::default()).unwrap();
    let [mutex, owned, never] = formulas(&network).try_into().unwrap();
    let known = prove(&system, &[], &[owned]).unwrap().unwrap();
    assert!(prove(&system, &known, std::slice::from_ref(&mutex)).unwrap().is_some());

    // Mutual exclusion would follow from the false lemma.
    let conjecture =
        Conjecture { system: &system, known: &[], candidates: &[mutex, never], budget: &Budget::default() };
    assert!(conjecture.check_quickly().unwrap().iter().all(Result::is_err));
}

#[test]
fn a_proof_about_another_model_cannot_be_assumed() {
    let guarded = Network::parse(LOCK).unwrap();
    let unguarded = Network::parse(&LOCK.replace("when owner = none;", "")).unwrap();
    let [safe, buggy] = [&guarded, &unguarded].map(|network| System::new(&network.model, &Budget::default()).unwrap());
    let known = prove(&safe, &[], &formulas(&guarded)[1..2]).unwrap().unwrap();
    assert!(matches!(prove(&buggy, &known, &formulas(&unguarded)[..1]), Err(GaveUp::Internal(_))));
}

/// Leaves one obligation of formula 1 open, and shows formula 0 only from formula 1.
struct Scripted {
    doubts_initiation: bool,
}

impl Procedure<'_> for Scripted {
    fn decide(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Decision>, GaveUp> {
        let holds = |needs| Decision::Holds { needs, method: Method::OneQuery { every_n: true } };
        let is_initiation = matches!(obligation, Obligation::Initiation);
        let decide = |&goal: &usize| match goal {
            1 if is_initiation == self.doubts_initiation => Decision::Open(Doubt::SolverUndecided),
            0 if !is_initiation && obligation.assumed().contains(&1) => holds(vec![1]),
            0 if !is_initiation => Decision::Fails { n: 2 },
            _ => holds(Vec::new()),
        };
        Ok(goals.iter().map(decide).collect())
    }
}

#[test]
fn nothing_is_proved_from_a_candidate_in_doubt_and_nothing_refuted_for_want_of_it() {
    let network = Network::parse(LOCK).unwrap();
    let budget = Budget::default();
    let system = System::new(&network.model, &budget).unwrap();
    let formulas = formulas(&network);
    for doubts_initiation in [true, false] {
        let events = Mutex::new(Vec::new());
        let listener = |goal: usize, event: Event<'_, '_>| {
            let heard = match event {
                Event::Undecided(doubt) => format!("{doubt:?}"),
                Event::Proved(_) => "Proved".to_owned(),
                _ => "something else".to_owned(),
            };
            events.lock().unwrap().push(format!("{goal} {heard}"));
            Ok(())
        };
        let conjecture = Conjecture { system: &system, known: &[], candidates: &formulas, budget: &budget };
        let mut procedure = Scripted { doubts_initiation };
        conjecture.induction(&formulas, &listener).by(&mut procedure).unwrap();
        assert_eq!(events.into_inner().unwrap(), ["1 SolverUndecided", "0 NeedsUndecided([1])", "2 Proved"]);
    }
}

/// For each property and lemma of `text`, whether the first window proves it.
fn in_first_window(text: &str) -> Vec<bool> {
    let network = Network::parse(text).unwrap();
    let budget = Budget::default();
    let system = System::new(&network.model, &budget).unwrap();
    let conjecture = Conjecture { system: &system, known: &[], candidates: &formulas(&network), budget: &budget };
    conjecture.check_quickly().unwrap().iter().map(Result::is_ok).collect()
}

#[test]
fn a_goal_with_many_counts_must_survive_each_step_by_lemmas_that_do() {
    const POOL: &str = "global busy: int = 0  global one: int = 1  global t: clock = 0
        automaton p(i) {
            initial location idle  location a  location b  location c
            transition idle -> a { busy := busy + 1 }
            transition a -> b { busy := busy + one - 1 }
            transition b -> c { one := 1 }
            transition c -> idle { busy := busy - 1 }
        }
        lemma unit: one = 1
        property sum: busy = count(i: q[i] = a) + count(i: q[i] = b) + count(i: q[i] = c) and t >= 0";
    assert_eq!(in_first_window(POOL), [true, true]);
    let in_the_first_step = ("busy + 1", "busy + 2");
    let in_the_last_step = ("busy - 1", "busy");
    let in_a_delay = ("t >= 0", "t <= 0");
    for (right, wrong) in [in_the_first_step, in_the_last_step, in_a_delay] {
        assert_eq!(in_first_window(&POOL.replace(right, wrong)), [true, false], "{wrong}");
    }
    // Only one step needs the lemma.
    assert_eq!(in_first_window(&POOL.replace("one := 1", "one := 2")), [false, false]);
}

#[test]
fn a_witness_of_a_hypothesis_is_that_of_one_closed_existential_and_of_nothing_else() {
    let excludes = |hypothesis: &str, guard: &str| {
        let text = format!(
            "global a[i]: bool  global b[i]: bool  global r[i, j]: bool  global hit[i]: bool = false
             initially {hypothesis}
             transition t(x) {{ when {guard}; forall j where not b[j]: hit[j] := true }}
             lemma given: {hypothesis}
             property missed: forall i: not hit[i]"
        );
        let network = Network::parse(&text).unwrap();
        let budget = Budget::default();
        let system = System::new(&network.model, &budget).unwrap();
        let [given, missed] = formulas(&network).try_into().unwrap();
        let known = prove(&system, &[], &[given]).unwrap().unwrap();
        let conjecture = Conjecture { system: &system, known: &known, candidates: &[missed], budget: &budget };
        conjecture.check_quickly().unwrap()[0].is_ok()
    };
    let if_some = "forall i: a[i] implies exists j: r[j, j]";
    assert!(excludes(if_some, "a[x] and forall j: not r[j, j]"));
    // It is neither the mover nor the process that breaks the goal.
    assert!(!excludes(if_some, "a[x] and not r[x, x]"));
    assert!(!excludes("exists j: b[j]", "true"));

    let one_of_each = "(exists j: a[j]) and (exists j: r[j, j])";
    assert!(excludes(one_of_each, "forall j: not r[j, j]"));
    assert!(!excludes(one_of_each, "forall j: not (a[j] and r[j, j])"));

    // An existential that is not closed has a witness for each process.
    let each_has_one = "forall i: exists j: r[i, j]";
    assert!(!excludes(each_has_one, "exists y: forall j: not (r[x, j] and r[y, j])"));

    // A universal under a negation says that some process exists, and one under two does not.
    assert!(excludes("not (forall j: a[j])", "forall j: a[j]"));
    assert!(!excludes("not (forall j: a[j])", "a[x]"));
}
