//! Which states of a run a part of the page belongs to.

use std::ops::RangeInclusive;

use itertools::Itertools;
use serde::Serialize;

/// A set of states. The stepper gives an element the class `now` in those of its set.
#[derive(Default, Serialize)]
pub struct When {
    /// As in `0-3 7-7`.
    ranges: String,
    /// Whether it holds the first state, which a failed step shows beside the last.
    first: bool,
    /// Whether it holds the last state, on which a page opens.
    pub last: bool,
}

/// Consecutive states in which something keeps its value.
pub struct Stay<T> {
    pub value: T,
    pub states: RangeInclusive<usize>,
}

impl When {
    /// One state of a run whose last is `last`.
    pub fn only(state: usize, last: usize) -> Self {
        Self::during(&(state..=state), last)
    }

    /// Consecutive states of a run whose last is `last`.
    pub fn during(states: &RangeInclusive<usize>, last: usize) -> Self {
        Self::of_ranges(std::slice::from_ref(states), last)
    }

    /// Those of the states up to `last` for which `holds` is true.
    pub fn matching(last: usize, holds: impl Fn(usize) -> bool) -> Self {
        let ranges = stays(last, holds).into_iter().filter(|stay| stay.value).map(|stay| stay.states).collect_vec();
        Self::of_ranges(&ranges, last)
    }

    fn of_ranges(ranges: &[RangeInclusive<usize>], last: usize) -> Self {
        Self {
            ranges: ranges.iter().map(|range| format!("{}-{}", range.start(), range.end())).join(" "),
            first: ranges.iter().any(|range| range.contains(&0)),
            last: ranges.iter().any(|range| range.contains(&last)),
        }
    }
}

/// Splits the states up to `last` wherever `value_in` changes.
pub fn stays<T: PartialEq>(last: usize, value_in: impl Fn(usize) -> T) -> Vec<Stay<T>> {
    let mut stays: Vec<Stay<T>> = Vec::new();
    for state in 0..=last {
        let value = value_in(state);
        match stays.last_mut() {
            Some(stay) if stay.value == value => stay.states = *stay.states.start()..=state,
            _ => stays.push(Stay { value, states: state..=state }),
        }
    }
    stays
}
