//! The names of the binary's flags that only the subcommand passes. Both ship together, so these
//! may change freely.

/// The variable that names the descriptor for events. A flag would not do, since a mistake among
/// the flags is an event too.
pub const EVENTS_VARIABLE: &str = "FUZZPATH_EVENTS_FD";

/// Run every file, past those that fail: `together` in one process, or each `alone`.
pub const REPLAY: &str = "fuzzpath_replay";
/// Report what the input decodes to.
pub const DECODE: &str = "fuzzpath_decode";
/// Decode the inputs that arrive on this descriptor.
pub const DECODER: &str = "fuzzpath_decoder";
/// Report the branches that the input takes.
pub const PATH: &str = "fuzzpath_path";
/// Report the edges and the comparisons of every file that passes.
pub const TRACE: &str = "fuzzpath_trace";
/// Answer the questions about the input that arrive on this descriptor.
pub const ORACLE: &str = "fuzzpath_oracle";
/// Be the twin of the search that is at the other end of this descriptor.
pub const SERVE: &str = "fuzzpath_serve";
/// Name the files that a corpus can do without.
pub const CULL: &str = "fuzzpath_cull";
/// Print the dictionaries as one.
pub const WORDS: &str = "fuzzpath_words";

/// Confine the workers: the descriptor of a Landlock ruleset, and then a seccomp filter, as numbers with
/// commas between them.
pub const CONFINE: &str = "fuzzpath_confine";
/// The descriptor at whose other end a search's twin may come.
pub const TWIN: &str = "fuzzpath_twin";
/// The file that lists the code with no `unsafe` in it: a start and an end for each stretch, in wire form.
pub const SAFE_CODE: &str = "fuzzpath_safe_code";
/// The file that lists the code to aim at: a start, an end and a nearness for each stretch, in wire form.
pub const AIM: &str = "fuzzpath_aim";

/// The twin has had the stored inputs, and its eager first second, in an earlier search.
pub const RESUMES_TWIN: &str = "fuzzpath_resumes_twin";
/// The folder with the bytes of the inputs that are written as text. Those have its extension, and the
/// hash of each names its stand-in.
pub const STAND_INS: &str = "fuzzpath_stand_ins";
/// Report enough of a search's runs for a sample of this size.
pub const SAMPLES: &str = "fuzzpath_samples";
/// Report what the steps of a stateful target have exercised, and in a search whether its runs repeat.
pub const WATCHES_STEPS: &str = "fuzzpath_watches_steps";
/// A hunt wrote the target, so advice on how to write one is of no use.
pub const IS_GENERATED: &str = "fuzzpath_is_generated";
/// Off if the first folder must not be written to.
pub const SAVES_FINDS: &str = "fuzzpath_saves_finds";
/// Off to search even if the folder for artifacts is missing.
pub const NEEDS_ARTIFACT_FOLDER: &str = "fuzzpath_needs_artifact_folder";
/// Hide the target's output while it runs many inputs.
pub const CAPTURES_OUTPUT: &str = "fuzzpath_captures_output";
/// Add to each failure what its input decodes to.
pub const DESCRIBES_INPUTS: &str = "fuzzpath_describes_inputs";
/// The seconds between two reports of progress.
pub const STATUS_INTERVAL: &str = "fuzzpath_status_interval";
/// Make `-jobs` the jobs of one search, and not whole searches.
pub const JOINS_JOBS: &str = "fuzzpath_joins_jobs";
/// The seconds to minimize for, whatever `-max_total_time` says.
pub const SHRINK_TIME: &str = "fuzzpath_shrink_time";
/// The input, or in a search some input, is known to hang, which spares a wait for the time limit.
pub const HANGS: &str = "fuzzpath_hangs";
/// Off not to save what is met on the way: the other failures in minimizing, and slow or doubtful inputs in a search.
pub const SAVES_OTHERS: &str = "fuzzpath_saves_others";
