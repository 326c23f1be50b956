//! The corners of libFuzzer's command line that scripts and ClusterFuzz rely on.

use crate::common::exit;
use std::path::Path;

/// Text that ClusterFuzz looks for in a binary. By the first it knows a fuzz target, even one
/// without symbols. By the second it knows that it may merge twice, to count a session's new edges.
pub const MARKS: &str = "LLVMFuzzerTestOneInput, fuzz target overwrites its const input";

/// Flags that tune libFuzzer's own search or its log. No result depends on them here.
const NEEDLESS: &str = "cross_over cross_over_uniform_dist data_flow_trace entropic \
    entropic_feature_frequency_threshold entropic_number_of_rarest_features \
    entropic_scale_per_exec_time focus_function fork_corpus_groups handle_abrt handle_bus \
    handle_fpe handle_ill handle_int handle_segv handle_term handle_trap handle_usr1 handle_usr2 \
    handle_winexcept handle_xfsz ignore_remaining_args keep_seed len_control merge_control_file \
    mutate_depth prefer_small print_funcs print_pcs purge_allocator_interval reduce_depth \
    reduce_inputs shrink shuffle use_cmp use_counters use_memmem \
    use_value_profile verbosity";

/// Whether a flag of libFuzzer's can be ignored without a word.
pub fn is_needless(flag: &str) -> bool {
    NEEDLESS.split(' ').any(|name| name == flag)
}

/// What the flags of these names ask for.
#[derive(Debug, Default)]
pub struct Protocol {
    pub error_exitcode: Option<u8>,
    pub timeout_exitcode: Option<u8>,
    /// 1 hides the target's standard output, and 2 its standard error.
    pub close_fd_mask: u8,
    pub create_missing_dirs: bool,
}

impl Protocol {
    /// The code to exit with, in place of the usual one.
    pub fn exit_code(&self, usual: i32) -> i32 {
        let chosen = match usual {
            exit::CRASH => self.error_exitcode,
            exit::TIMEOUT => self.timeout_exitcode,
            _ => None,
        };
        chosen.map_or(usual, i32::from)
    }

    /// Creates a folder, if that was asked for. One that is still missing is reported where it is
    /// needed.
    pub fn provide(&self, folder: Option<&Path>) {
        if let Some(folder) = folder.filter(|_| self.create_missing_dirs) {
            let _ = std::fs::create_dir_all(folder);
        }
    }
}
