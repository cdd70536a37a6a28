//! Stopping work before memory runs out, and surviving if it does.
//!
//! A [`Budget`](crate::Budget) ends once the process holds more than its limit, which by default leaves a margin
//! to what the system allows. A program can also hook its allocator in here, for when one step leaps that margin.

mod allowance;

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

pub use allowance::address_space_limit;
pub(crate) use allowance::{default_limit, most_threads};

const SAMPLING_INTERVAL: Duration = Duration::from_millis(5);
const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// How long work that was stopped may take to give its memory back.
const PATIENCE: Duration = Duration::from_secs(10);
/// By then the work that was refused memory has been left behind, and will not take the reserve for itself.
const RESERVE_DELAY: Duration = Duration::from_millis(600);
const RESERVE_BYTES: usize = 16 << 20;

/// Address space that is held back, so that work can unwind and be reported when there is no other.
static RESERVE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
/// How often the system has refused memory.
static SHORTAGES: AtomicU64 = AtomicU64::new(0);
static RELEASE: OnceLock<fn()> = OnceLock::new();
static BEFORE_Z3: OnceLock<fn()> = OnceLock::new();

/// Records that the system has refused memory, which ends every budget that exists now. It allocates nothing.
pub fn note_shortage() {
    SHORTAGES.fetch_add(1, Relaxed);
}

/// Names the function that makes the allocator return freed memory to the system.
///
/// Without it, what an allocator keeps of a stopped job counts against the next one.
pub fn release_with(release: fn()) {
    RELEASE.get_or_init(|| release);
}

/// Names a function to call before each start of Z3, which fills tens of megabytes at once.
pub fn prepare_for_z3_with(prepare: fn()) {
    BEFORE_Z3.get_or_init(|| prepare);
}

pub(crate) fn prepare_for_z3() {
    if let Some(prepare) = BEFORE_Z3.get() {
        prepare();
    }
}

/// The bytes that the process holds. Asking the system is slow, so the answer may be a few milliseconds old.
fn resident() -> usize {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static PERIOD: AtomicU64 = AtomicU64::new(0);
    static BYTES: AtomicUsize = AtomicUsize::new(0);
    let period = 1 + START.elapsed().as_millis() as u64 / SAMPLING_INTERVAL.as_millis() as u64;
    if PERIOD.load(Relaxed) < period && PERIOD.fetch_max(period, Relaxed) < period {
        BYTES.store(memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem), Relaxed);
    }
    BYTES.load(Relaxed)
}

/// A bound on the memory of the whole process.
pub(crate) struct Limit {
    pub bytes: usize,
    earlier_shortages: u64,
    was_reached: AtomicBool,
}

impl Limit {
    pub fn new(bytes: usize) -> Self {
        if address_space_limit().is_some()
            && crate::base::threads::abandoned() == 0
            && let Ok(mut reserve) = RESERVE.try_lock()
        {
            reserve.try_reserve(RESERVE_BYTES).ok();
        }
        Self { bytes, earlier_shortages: SHORTAGES.load(Relaxed), was_reached: AtomicBool::new(false) }
    }

    /// Whether `is_reached` has ever been true.
    pub fn was_reached(&self) -> bool {
        self.was_reached.load(Relaxed)
    }

    pub fn is_reached(&self) -> bool {
        if SHORTAGES.load(Relaxed) != self.earlier_shortages || resident() > self.bytes {
            self.was_reached.store(true, Relaxed);
        }
        self.was_reached()
    }
}

/// Waits for work that was stopped to wind down and free its memory.
pub(crate) fn recover() {
    let started = Instant::now();
    while crate::base::threads::abandoned() > 0 && started.elapsed() < PATIENCE {
        std::thread::sleep(RETRY_INTERVAL);
    }
    if let Some(release) = RELEASE.get() {
        release();
    }
    // This outlasts the last sample, and lets threads that have ended give up their stacks.
    std::thread::sleep(RETRY_INTERVAL);
}

/// Repeats `attempt`, which needs memory, while other work stops and frees some.
///
/// A supervised thread never gives up: its supervisor reports what is known, and goes on without it.
pub(crate) fn insist<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    note_shortage();
    let started = Instant::now();
    while crate::base::threads::is_supervised() || started.elapsed() < PATIENCE {
        std::thread::sleep(RETRY_INTERVAL);
        if started.elapsed() > RESERVE_DELAY
            && let Ok(mut reserve) = RESERVE.try_lock()
        {
            *reserve = Vec::new();
        }
        if let Some(success) = attempt() {
            return Some(success);
        }
    }
    None
}

/// An allocator that, where the inner one fails, ends the budgets and waits, so that the process is not aborted.
pub struct Patient<A>(pub A);

#[inline]
fn patiently(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    #[cold]
    fn again(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
        insist(|| Some(allocate()).filter(|block| !block.is_null())).unwrap_or_default()
    }
    let block = allocate();
    if block.is_null() { again(&allocate) } else { block }
}

// Safety: each call goes to the inner allocator unchanged, and is repeated only if it failed and so had no effect.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Patient<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // Safety: the caller's promises are passed on.
        patiently(move || unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // Safety: the caller's promises are passed on.
        patiently(move || unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // Safety: the caller's promises are passed on.
        patiently(move || unsafe { self.0.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // Safety: the caller's promises are passed on.
        unsafe { self.0.dealloc(block, layout) }
    }
}
