//! The scheduler, with engines that do as they are told.

use std::sync::Arc;

use super::*;
use crate::base::budget::Budget;
use crate::engines::Turn;
use crate::engines::testing::with_task;
use crate::outcome::GoalId;

type Script = dyn Fn(Task, GoalId) -> Result<Turn, GaveUp> + Send + Sync;

struct Scripted<'t>(Task<'t>, Arc<Script>);

impl Engine for Scripted<'_> {
    fn turn(&mut self, goal: GoalId) -> Result<Turn, GaveUp> {
        (self.1)(self.0, goal)
    }
}

fn stage(script: impl Fn(Task, GoalId) -> Result<Turn, GaveUp> + Send + Sync + 'static) -> Stage {
    let script: Arc<Script> = Arc::new(script);
    Stage::new("scripted", move |task| Box::new(Scripted(task, script.clone())))
}

fn lane(stages: impl IntoIterator<Item = Stage>) -> Lane {
    Lane { stages: stages.into_iter().collect(), starts_after: Duration::ZERO }
}

/// A query that never ends by itself.
fn hang(task: Task) -> Result<Turn, GaveUp> {
    loop {
        task.budget.check()?;
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn settle(task: Task, goal: GoalId) -> Result<Turn, GaveUp> {
    task.board.give_up(goal);
    Ok(Turn::Exhausted)
}

/// Runs `lanes` on two goals until the second is settled. Returns whether it is.
fn run(lanes: &[Lane], budget: Budget) -> Result<bool, GaveUp> {
    with_task("property hard: true  property easy: true", &budget, |task| {
        schedule(task, lanes, &|board| !board.is_open(GoalId(1)))?;
        Ok(!task.board.is_open(GoalId(1)))
    })
}

fn on_threads(threads: usize) -> Budget {
    Budget::default().with_jobs(threads).with_timeout(Duration::from_secs(60))
}

#[test]
fn a_hard_goal_does_not_starve_another() {
    let engine = stage(|task, goal| if goal == GoalId(0) { hang(task) } else { settle(task, goal) });
    assert_eq!(run(&[lane([engine])], on_threads(1)), Ok(true));
}

#[test]
fn a_stuck_engine_does_not_starve_another_on_any_number_of_threads() {
    for threads in 1..=3 {
        let lanes = [lane([stage(|task, _| hang(task))]), lane([stage(|task, _| hang(task))]), lane([stage(settle)])];
        assert_eq!(run(&lanes, on_threads(threads)), Ok(true));
    }
}

#[test]
fn a_stage_takes_up_a_goal_when_those_before_it_are_exhausted_on_that_goal() {
    let first = stage(|_, goal| Ok(if goal == GoalId(0) { Turn::MoreToDo } else { Turn::Exhausted }));
    let second = stage(|task, goal| {
        assert_eq!(goal, GoalId(1));
        settle(task, goal)
    });
    assert_eq!(run(&[lane([first, second])], on_threads(1)), Ok(true));
}

#[test]
fn an_engine_in_reserve_goes_on_until_the_time_limit() {
    let lanes = [lane([stage(|_, _| Ok(Turn::Exhausted))]), lane([stage(|task, _| hang(task)).in_reserve()])];
    let budget = Budget::default().with_jobs(2).with_timeout(Duration::from_secs(4));
    assert_eq!(run(&lanes, budget), Err(GaveUp::OutOfTime));
}

#[test]
fn with_no_time_limit_an_engine_in_reserve_is_stopped_after_the_others() {
    let lanes = [lane([stage(|_, _| Ok(Turn::Exhausted))]), lane([stage(|task, _| hang(task)).in_reserve()])];
    assert_eq!(run(&lanes, Budget::default().with_jobs(2)), Ok(false));
}

#[test]
fn a_fault_on_one_thread_stops_the_others_and_is_reported() {
    let fault = || GaveUp::Internal("planted".to_owned());
    let lanes = [lane([stage(|task, _| hang(task))]), lane([stage(move |_, _| Err(fault()))])];
    assert_eq!(run(&lanes, on_threads(2)), Err(fault()));
}
