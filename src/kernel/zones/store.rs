//! The states that have been found. Of the zones of one discrete state, only those that no other includes are kept.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::dbm::{AT_MOST_ZERO, Bound, UNBOUNDED, includes};

/// A state, by the order in which they were added.
pub type StateId = u32;

const COVERED: u32 = u32::MAX;

#[derive(Default)]
pub struct Store {
    buckets: IndexMap<Box<[u8]>, Bucket, FxBuildHasher>,
    addresses: Vec<Address>,
    kept: usize,
}

#[derive(Clone, Copy)]
struct Address {
    bucket: u32,
    /// `COVERED` once a larger zone has taken its place.
    slot: u32,
}

/// The zones of one discrete state, which all track the same clocks. Each is a header and then its matrix.
enum Bucket {
    /// All bounds so far fit in 16 bits.
    Narrow(Vec<i16>),
    Wide(Vec<Bound>),
}

/// The sketch and the id of a zone, in pieces of 16 bits.
const HEADER: usize = 6;

type Narrowed = SmallVec<[i16; 256]>;

/// `None` if some bound is too large.
fn narrowed(matrix: &[Bound]) -> Option<Narrowed> {
    let fits = |bound: Bound| (bound == UNBOUNDED) | (bound.unsigned_abs() < i16::MAX as u32);
    let all_fit = matrix.iter().fold(true, |all, &bound| all & fits(bound));
    let mut narrow = Narrowed::from_elem(0, matrix.len());
    narrow.iter_mut().zip(matrix).for_each(|(entry, &bound)| *entry = bound.min(i16::MAX.into()) as i16);
    all_fit.then_some(narrow)
}

fn widened(entry: i16) -> Bound {
    if entry == i16::MAX { UNBOUNDED } else { entry.into() }
}

/// The number whose pieces these are, the highest first.
#[inline(always)]
fn joined<T: Copy + Into<Bound>>(pieces: &[T]) -> u64 {
    pieces.iter().fold(0, |high, &piece| high << 16 | u64::from(piece.into() as u16))
}

#[inline(always)]
fn sketch_of<T: Copy + Into<Bound>>(record: &[T]) -> Sketch {
    joined(&record[..4])
}

fn id_of<T: Copy + Into<Bound>>(record: &[T]) -> StateId {
    joined(&record[4..HEADER]) as StateId
}

/// Which entries of a matrix are at least `<= 0`, folded into a word. A zone has the bits of all that it includes.
type Sketch = u64;

fn sketch(matrix: &[Bound]) -> Sketch {
    let word = |entries: &[Bound]| entries.iter().fold(0, |bits, &entry| 2 * bits + u64::from(entry >= AT_MOST_ZERO));
    matrix.chunks(Sketch::BITS as usize).fold(0, |bits, entries| bits | word(entries))
}

/// Appends `cells` to `key`. A value from -64 to 63 takes one byte.
pub fn pack(cells: &[i32], key: &mut Vec<u8>) {
    let zigzag = |value: i32| ((value << 1) ^ (value >> 31)) as u32;
    if cells.iter().fold(0, |all, &value| all | zigzag(value)) < 0x80 {
        return key.extend(cells.iter().map(|&value| zigzag(value) as u8));
    }
    for &value in cells {
        let mut rest = zigzag(value);
        while rest >= 0x80 {
            key.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        key.push(rest as u8);
    }
}

fn unpack(key: &[u8], cells: &mut Vec<i32>) {
    cells.clear();
    for bytes in key.split_inclusive(|&byte| byte < 0x80) {
        let zigzag = bytes.iter().rev().fold(0u32, |high, &byte| high << 7 | u32::from(byte & 0x7f));
        cells.push((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32));
    }
}

fn any_covers<T: Copy + Ord + Into<Bound>>(records: &[T], matrix: &[T], sketch: Sketch) -> bool {
    // The latest zones are the likeliest to be like this one.
    let mut latest_first = records.rchunks_exact(HEADER + matrix.len());
    latest_first.any(|record| sketch & !sketch_of(record) == 0 && includes(&record[HEADER..], matrix))
}

impl Bucket {
    fn covers(&self, matrix: &[Bound], narrow: Option<&[i16]>, sketch: Sketch) -> bool {
        match (self, narrow) {
            (Self::Narrow(records), Some(narrow)) => any_covers(records, narrow, sketch),
            (Self::Narrow(records), None) => any_covers(&widened_records(records, matrix.len()), matrix, sketch),
            (Self::Wide(records), _) => any_covers(records, matrix, sketch),
        }
    }
}

fn widened_records(records: &[i16], size: usize) -> Vec<Bound> {
    let is_header = |position: usize| position % (HEADER + size) < HEADER;
    let entries = records.iter().enumerate();
    entries.map(|(position, &entry)| if is_header(position) { entry.into() } else { widened(entry) }).collect()
}

/// Adds the zone with the last address to `records`, in place of those that it covers.
fn insert<T: Copy + Ord + From<i16> + Into<Bound>>(
    records: &mut Vec<T>,
    matrix: &[T],
    sketch: Sketch,
    addresses: &mut [Address],
    mut dropped: impl FnMut(StateId),
) {
    let size = HEADER + matrix.len();
    for slot in (0..records.len() / size).rev() {
        let record = &records[slot * size..][..size];
        if sketch_of(record) & !sketch != 0 || !includes(matrix, &record[HEADER..]) {
            continue;
        }
        let covered = id_of(record);
        let last = records.len() - size;
        addresses[id_of(&records[last..]) as usize].slot = slot as u32;
        addresses[covered as usize].slot = COVERED;
        records.copy_within(last.., slot * size);
        records.truncate(last);
        dropped(covered);
    }
    let count = records.len() / size;
    if records.len() == records.capacity() {
        // Most buckets stay small, so doubling would waste much.
        records.reserve_exact(size * (1 + count / 4));
    }
    let id = addresses.len() - 1;
    addresses[id].slot = count as u32;
    let header = u128::from(sketch) << StateId::BITS | id as u128;
    records.extend((0..HEADER).rev().map(|piece| T::from((header >> (16 * piece)) as i16)));
    records.extend_from_slice(matrix);
}

impl Store {
    /// How many states have been added.
    pub fn added(&self) -> usize {
        self.addresses.len()
    }

    /// How many of them no later one has covered.
    pub fn kept(&self) -> usize {
        self.kept
    }

    pub fn discrete_states(&self) -> usize {
        self.buckets.len()
    }

    pub fn is_covered(&self, id: StateId) -> bool {
        self.addresses[id as usize].slot == COVERED
    }

    /// The same number for all states with the same cells.
    pub fn discrete_state(&self, id: StateId) -> usize {
        self.addresses[id as usize].bucket as usize
    }

    /// Gives the cells of a state.
    pub fn read_cells(&self, id: StateId, cells: &mut Vec<i32>) {
        let (key, _) = self.buckets.get_index(self.discrete_state(id)).expect("buckets stay");
        unpack(key, cells);
    }

    /// Visits the cells of each discrete state.
    pub fn each_discrete_state(&self, mut visit: impl FnMut(&[i32])) {
        let mut cells = Vec::new();
        for key in self.buckets.keys() {
            unpack(key, &mut cells);
            visit(&cells);
        }
    }

    /// Gives the matrix of a state that is not covered, which has so many entries.
    pub fn read_matrix(&self, id: StateId, entries: usize, matrix: &mut Vec<Bound>) {
        let Address { bucket, slot } = self.addresses[id as usize];
        let start = slot as usize * (HEADER + entries) + HEADER;
        matrix.clear();
        match &self.buckets[bucket as usize] {
            Bucket::Narrow(records) => matrix.extend(records[start..][..entries].iter().map(|&entry| widened(entry))),
            Bucket::Wide(records) => matrix.extend_from_slice(&records[start..][..entries]),
        }
    }

    pub fn covers(&self, key: &[u8], matrix: &[Bound]) -> bool {
        self.buckets.get(key).is_some_and(|it| it.covers(matrix, narrowed(matrix).as_deref(), sketch(matrix)))
    }

    /// Adds a state unless one covers it. Those that it covers are dropped, and passed to `dropped`.
    pub fn add(&mut self, key: &[u8], matrix: &[Bound], mut dropped: impl FnMut(StateId)) -> Option<StateId> {
        let sketch = sketch(matrix);
        let narrow = narrowed(matrix);
        let position = match self.buckets.get_index_of(key) {
            Some(position) if self.buckets[position].covers(matrix, narrow.as_deref(), sketch) => return None,
            Some(position) => position,
            None => self.buckets.insert_full(key.into(), Bucket::Narrow(Vec::new())).0,
        };
        self.addresses.push(Address { bucket: position as u32, slot: COVERED });
        self.kept += 1;
        let dropped = |covered| {
            self.kept -= 1;
            dropped(covered);
        };
        let bucket = &mut self.buckets[position];
        if let (Bucket::Narrow(records), None) = (&bucket, &narrow) {
            *bucket = Bucket::Wide(widened_records(records, matrix.len()));
        }
        match bucket {
            Bucket::Narrow(records) => insert(records, &narrow.expect("it fits"), sketch, &mut self.addresses, dropped),
            Bucket::Wide(records) => insert(records, matrix, sketch, &mut self.addresses, dropped),
        }
        Some(self.addresses.len() as StateId - 1)
    }
}
