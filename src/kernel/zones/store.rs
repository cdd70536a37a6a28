//! The states that have been found. Of the zones of one discrete state, only those that no other includes are kept.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::dbm::{AT_MOST_ZERO, Bound, includes};

/// A state, by the order in which they were added.
pub type StateId = u32;

const COVERED: u32 = u32::MAX;

#[derive(Default)]
pub struct Store {
    buckets: IndexMap<SmallVec<[u8; 16]>, Bucket, FxBuildHasher>,
    addresses: Vec<Address>,
    kept: usize,
}

#[derive(Clone, Copy)]
struct Address {
    bucket: u32,
    /// `COVERED` once a larger zone has taken its place.
    slot: u32,
}

/// The zones of one discrete state. They all track the same clocks.
#[derive(Default)]
struct Bucket {
    heads: SmallVec<[Head; 1]>,
    matrices: Vec<Bound>,
}

#[derive(Clone, Copy)]
struct Head {
    sketch: Sketch,
    id: StateId,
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

impl Bucket {
    fn covers(&self, matrix: &[Bound], sketch: Sketch) -> bool {
        // The latest zones are the likeliest to be like this one.
        let mut zones = self.heads.iter().zip(self.matrices.chunks_exact(matrix.len())).rev();
        zones.any(|(head, known)| sketch & !head.sketch == 0 && includes(known, matrix))
    }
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

    /// Gives the cells and the matrix of a state that is not covered.
    pub fn read(&self, id: StateId, cells: &mut Vec<i32>, matrix: &mut Vec<Bound>) {
        let Address { bucket, slot } = self.addresses[id as usize];
        let (key, bucket) = self.buckets.get_index(bucket as usize).expect("buckets stay");
        let size = bucket.matrices.len() / bucket.heads.len();
        unpack(key, cells);
        matrix.clear();
        matrix.extend_from_slice(&bucket.matrices[slot as usize * size..][..size]);
    }

    pub fn covers(&self, key: &[u8], matrix: &[Bound]) -> bool {
        self.buckets.get(key).is_some_and(|bucket| bucket.covers(matrix, sketch(matrix)))
    }

    /// Adds a state unless one covers it. Those that it covers are dropped, and passed to `dropped`.
    pub fn add(&mut self, key: &[u8], matrix: &[Bound], mut dropped: impl FnMut(StateId)) -> Option<StateId> {
        let sketch = sketch(matrix);
        let position = match self.buckets.get_index_of(key) {
            Some(position) if self.buckets[position].covers(matrix, sketch) => return None,
            Some(position) => position,
            None => self.buckets.insert_full(key.into(), Bucket::default()).0,
        };
        let Bucket { heads, matrices } = &mut self.buckets[position];
        let size = matrix.len();
        for slot in (0..heads.len()).rev() {
            if heads[slot].sketch & !sketch != 0 || !includes(matrix, &matrices[slot * size..][..size]) {
                continue;
            }
            let covered = heads.swap_remove(slot).id;
            matrices.copy_within(heads.len() * size.., slot * size);
            matrices.truncate(heads.len() * size);
            if let Some(moved) = heads.get(slot) {
                self.addresses[moved.id as usize].slot = slot as u32;
            }
            self.addresses[covered as usize].slot = COVERED;
            self.kept -= 1;
            dropped(covered);
        }
        if matrices.len() == matrices.capacity() {
            // Most buckets stay small, so doubling would waste much.
            matrices.reserve_exact(size * (1 + heads.len() / 4));
        }
        let id = self.addresses.len() as StateId;
        self.addresses.push(Address { bucket: position as u32, slot: heads.len() as u32 });
        heads.push(Head { sketch, id });
        matrices.extend_from_slice(matrix);
        self.kept += 1;
        Some(id)
    }
}
