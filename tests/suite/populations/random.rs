//! What `check` proves of random counts and neighbours, judged by trying the states of small instances.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use throng::{Budget, CheckOptions, Sanity, Verdict};

use super::formulas::{FLAGS, Piece, State, Writer};
use crate::certificates::audit;
use crate::library::network;

/// `check` tries the three smallest instances by itself, so each claim speaks only of these and larger ones.
const LEAST: i64 = 4;
const SAMPLES_OF_LARGER: usize = 400;

/// A claim that holds at first by fiat, and one step; or a claim about any state.
struct Problem {
    claim: Piece<bool>,
    step: Option<Step>,
}

struct Step {
    guard: Piece<bool>,
    flag: usize,
    /// It writes the flag of every process, and not only the mover's.
    writes_all: bool,
    value: Piece<bool>,
}

impl Problem {
    fn new(seed: u64) -> Self {
        let mut writer = Writer(Rng::with_seed(seed));
        let claim = writer.claim(0, 2);
        let writes_all = writer.0.u8(..3) == 0;
        let step = writer.0.bool().then(|| Step {
            guard: if writer.0.bool() { writer.claim(1, 1) } else { writer.local(1, 1) },
            flag: writer.0.usize(..2),
            writes_all,
            value: writer.local(1 + usize::from(writes_all), 1),
        });
        Self { claim, step }
    }

    fn text(&self) -> String {
        let claim = format!("N >= {LEAST} implies {}", self.claim.text);
        let mut text = format!("param K: nat\nglobal a[i]: bool\nglobal b[i]: bool\nproperty p: {claim}\n");
        if let Some(Step { guard, flag, writes_all, value }) = &self.step {
            let target =
                if *writes_all { format!("forall i1: {}[i1]", FLAGS[*flag]) } else { format!("{}[i0]", FLAGS[*flag]) };
            text +=
                &format!("initially {claim}\ntransition t(i0) {{ when {}; {target} := {} }}\n", guard.text, value.text);
        }
        text
    }

    fn is_broken_from(&self, state: &State) -> bool {
        let holds = |state: &State| (self.claim.value)(state, &[]);
        let Some(step) = &self.step else { return !holds(state) };
        let enabled = (1..=state.n).filter(|&mover| (step.guard.value)(state, &[mover]));
        holds(state) && enabled.into_iter().any(|mover| !holds(&step.after(state, mover)))
    }

    /// Among all states of the least size, and some of larger ones.
    fn counterexample(&self, random: &mut Rng) -> Option<State> {
        let all = iproduct!(0..1 << LEAST, 0..1 << LEAST, 0..=LEAST);
        let least = all.map(|(a, b, k)| State { n: LEAST, flags: [a << 1, b << 1], k });
        let larger = (0..SAMPLES_OF_LARGER).map(|_| {
            let n = random.i64(LEAST + 1..=LEAST + 3);
            State { n, flags: [random.u32(..), random.u32(..)], k: random.i64(0..=n) }
        });
        least.chain(larger).find(|state| self.is_broken_from(state))
    }
}

impl Step {
    fn after(&self, state: &State, mover: i64) -> State {
        let mut after = state.clone();
        for process in (1..=state.n).filter(|&process| self.writes_all || process == mover) {
            let scope = if self.writes_all { vec![mover, process] } else { vec![mover] };
            after.flags[self.flag] &= !(1 << process);
            after.flags[self.flag] |= u32::from((self.value.value)(state, &scope)) << process;
        }
        after
    }
}

/// How many of the problems are proved, and how many have a counterexample.
fn compare(seeds: Range<u64>) -> [usize; 2] {
    const AUDITED_ONE_IN: u64 = 3;
    let mut tally = [0, 0];
    for seed in seeds {
        let problem = Problem::new(seed);
        let network = network(&problem.text());
        let options = CheckOptions { sanity: Sanity::Off, ..CheckOptions::default() };
        let budget = Budget::default().with_jobs(1).with_timeout(Duration::from_secs(1));
        // A claim that no large instance satisfies leaves those sizes with no initial state.
        let outcome = match throng::check(&network, &options, &budget) {
            Err(throng::Error::Internal(fault)) => panic!("seed {seed}: {fault}\n{}", problem.text()),
            Err(_) => continue,
            Ok(outcome) => outcome,
        };
        let counterexample = problem.counterexample(&mut Rng::with_seed(seed));
        tally[1] += usize::from(counterexample.is_some());
        if outcome.summary() == Verdict::Proved {
            assert!(counterexample.is_none(), "seed {seed}: {counterexample:?}\n{}", problem.text());
            tally[0] += 1;
            if seed % AUDITED_ONE_IN == 0 {
                println!("seed {seed}");
                audit(&network, &outcome);
            }
        }
    }
    println!("proved, refuted: {}", tally.iter().join(", "));
    tally
}

#[test]
fn no_random_claim_about_counts_or_neighbours_is_wrongly_proved() {
    let [proved, refuted] = compare(0..60);
    assert!(proved >= 8 && refuted >= 20, "{proved} proved, {refuted} refuted");
}

#[test]
#[ignore = "runs the seeds in THRONG_SEEDS, as in `0..2000`"]
fn many_random_claims_about_counts_and_neighbours() {
    assert!(compare(crate::library::chosen_seeds())[0] > 0);
}
