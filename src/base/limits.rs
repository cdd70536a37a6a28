//! The stated limits on input. Each is far above what real models need; docs/limits.md lists them.

/// The size of one input file.
pub const MAX_FILE_BYTES: u64 = 8 << 20;
/// The errors that are reported of one file.
pub const MAX_ERRORS: usize = 100;
/// The size of a `.rha` file in which more errors than the first are looked for.
pub const MAX_DIAGNOSED_BYTES: usize = 1 << 20;
/// Brackets, conditionals and operators inside one another.
pub const MAX_NESTING: usize = 1000;
/// Quantified processes and movers in scope at once.
pub const MAX_QUANTIFIED: usize = 12;
/// Subscripts of one array.
pub const MAX_RANK: usize = 4;
/// Digits in a written number.
pub const MAX_DIGITS: usize = 1000;
/// Bits in a number computed from constants; about four times `MAX_DIGITS` in decimal.
pub const MAX_COMPUTED_BITS: u64 = 13_300;
/// Factors in a product, once it is multiplied out, that are not numbers.
pub const MAX_DEGREE: usize = 8;
/// Summands in one product of two sums, before like ones are gathered.
pub const MAX_SUMMANDS: usize = 10_000;
/// The exponent in `a^k`.
pub const MAX_EXPONENT: usize = 64;
/// Operators and operands in a model once predicates, counts and channels are expanded.
pub const MAX_EXPANDED_SIZE: usize = 4_000_000;
/// Replicated automata in one model.
pub const MAX_KINDS: usize = 8;
/// Processes in an exact instance.
pub const MAX_PROCESSES: usize = 256;
/// Values in a simulated run, counted as its steps times the cells of a state; and in one state of a saved run.
pub const MAX_RUN_VALUES: usize = 1_000_000;
/// Ports of one term or nonterminal in a `.gram` file.
pub const MAX_PORTS: usize = 64;
/// States of one term in a `.gram` file.
pub const MAX_TERM_STATES: usize = 10_000;
/// Terms, grammars and queries in a `.gram` file, rules in a grammar, and counts in a query: each this many.
pub const MAX_GRAMMAR_ITEMS: usize = 1000;
/// Values of a fixed range that an importer spells out: an array's cells, a quantifier's cases, a template's instances.
pub const MAX_UNROLLED: usize = 256;
/// The same in an UPPAAL system as it is written, for cells, cases and the values of a `select`.
pub const MAX_UNROLLED_AS_WRITTEN: usize = 4096;
/// Variables and channels of an UPPAAL system, with each cell of an array of fixed size counted.
pub const MAX_CELLS: usize = 100_000;
/// Dimensions of an array in an UPPAAL system as it is written.
pub const MAX_RANK_AS_WRITTEN: usize = 16;
/// Rounds of a loop whose test is on plain numbers. Those of any other loop are at most `MAX_UNROLLED`.
pub const MAX_LOOP_ROUNDS: usize = 10_000;
/// Entities that an XML file declares, and likewise namespace prefixes.
pub const MAX_XML_DECLARATIONS: usize = 256;
/// Characters in a name of a SpaceEx model or a Quartz program, with those of the instances around it.
pub const MAX_NAME_LENGTH: usize = 1000;
/// The size of a Quartz program, once its calls are inlined.
pub const MAX_PROGRAM_BYTES: usize = 2 << 20;
/// Statements and variables of a Quartz program, once its calls are inlined.
pub const MAX_STATEMENTS: usize = 20_000;
/// Sets of labels that the control of a Quartz program can reach.
pub const MAX_CONTROL_STATES: usize = 1000;
/// Macro steps between those sets.
pub const MAX_CONTROL_EDGES: usize = 10_000;
/// Processes that one relation of the Horn engine speaks of.
pub const MAX_HORN_WIDTH: usize = 4;
