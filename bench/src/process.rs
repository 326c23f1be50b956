//! Process groups, cores and signals: all that is specific to Linux, and all `unsafe` code.

use anyhow::{ensure, Context, Result};
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Turns Ctrl-C into an error from [`sleep`]. The terminal's signal misses the engines, which
/// have groups of their own, so we must live long enough to kill them.
pub fn catch_interrupts() {
    extern "C" fn note(_: libc::c_int) {
        INTERRUPTED.store(true, Ordering::Relaxed);
    }
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(signal, note as *const () as libc::sighandler_t) };
    }
}

pub fn sleep(seconds: f64) -> Result<()> {
    thread::sleep(Duration::from_secs_f64(seconds.max(0.0)));
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

/// How long to sleep between looks at a process that has run for `elapsed` seconds: times come
/// out good to about 1%, and the watcher takes next to nothing from the core that they share.
pub fn poll_interval(elapsed: f64) -> f64 {
    (elapsed / 100.0).clamp(0.001, 0.05)
}

/// The cores that this thread may run on.
pub fn cores() -> Result<Vec<usize>> {
    // SAFETY: zeroes are an empty set, its size is passed, and indices stay below CPU_SETSIZE.
    unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        check(libc::sched_getaffinity(0, mem::size_of_val(&set), &mut set))?;
        let all = 0..libc::CPU_SETSIZE as usize;
        Ok(all.filter(|&core| libc::CPU_ISSET(core, &set)).collect())
    }
}

/// Confines this thread, and the processes that it starts, to one of [`cores`].
pub fn pin(core: usize) -> Result<()> {
    // SAFETY: zeroes are an empty set, its size is passed, and CPU_SET checks its index.
    unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        libc::CPU_SET(core, &mut set);
        Ok(check(libc::sched_setaffinity(0, mem::size_of_val(&set), &set))?)
    }
}

/// Does `work` on a thread that is confined to the last core, as the processes that it starts are.
pub fn on_one_core<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let core = *cores()?.last().context("there is no core")?;
    thread::scope(|scope| {
        let worker = scope.spawn(|| pin(core).and_then(|()| work()));
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn check(code: libc::c_int) -> io::Result<()> {
    match code {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Memory summed over a group, in MiB.
#[derive(Clone, Copy, Default)]
pub struct Memory {
    /// A shared page counts once for each process that maps it.
    pub resident: f64,
    /// A shared page is divided among the processes that map it.
    pub proportional: f64,
}

/// A process and its descendants, killed when dropped.
pub struct Group {
    leader: Child,
    log: PathBuf,
    started: Instant,
    paused: Duration,
    leader_started: Instant,
}

impl Group {
    /// Starts `command` in `folder`, with its output going to a file there.
    pub fn start(command: &mut Command, folder: &Path) -> Result<Self> {
        let log = folder.join("log");
        let file = File::create(&log)?;
        command.current_dir(folder).process_group(0).stdin(Stdio::null());
        command.stdout(file.try_clone()?).stderr(file);
        // SAFETY: prctl is a bare system call, so it is safe between fork and exec.
        unsafe { command.pre_exec(|| check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))) };
        let started = Instant::now();
        let leader = command.spawn();
        let leader = leader.with_context(|| format!("starting {:?}", command.get_program()))?;
        let paused = Duration::ZERO;
        Ok(Self { leader, log, started, paused, leader_started: started })
    }

    /// Kills the group and starts `command` in its place, with a new log but the same wall clock.
    pub fn restart(&mut self, command: &mut Command) -> Result<()> {
        self.signal(libc::SIGKILL);
        let mut next = Self::start(command, self.log.parent().context("the log has no folder")?)?;
        (next.started, next.paused) = (self.started, self.paused);
        *self = next;
        Ok(())
    }

    fn id(&self) -> libc::pid_t {
        self.leader.id() as libc::pid_t
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: no memory is involved. The leader is not reaped before drop, so its id
        // cannot have passed to another group.
        unsafe { libc::killpg(self.id(), signal) };
    }

    /// Runs `action` with the group, and its clock, stopped.
    pub fn pause<T>(&mut self, action: impl FnOnce() -> T) -> T {
        let stopped = Instant::now();
        self.signal(libc::SIGSTOP);
        let outcome = action();
        self.paused += stopped.elapsed();
        self.signal(libc::SIGCONT);
        outcome
    }

    /// The leader's status, once it has ended.
    pub fn status(&self) -> Result<Option<ExitStatus>> {
        let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: zeroes are a valid siginfo_t, and waitid either leaves the pid zero or
        // fills in a child's fields.
        let (pid, code, status) = unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            check(libc::waitid(libc::P_PID, self.leader.id(), &mut info, flags))?;
            (info.si_pid(), info.si_code, info.si_status())
        };
        let raw = if code == libc::CLD_EXITED { status << 8 } else { status };
        Ok((pid != 0).then(|| std::os::unix::process::ExitStatusExt::from_raw(raw)))
    }

    /// Waits for the leader to end, for at most `patience` seconds.
    pub fn wait(&self, patience: f64) -> Result<Option<ExitStatus>> {
        let start = self.wall_time();
        loop {
            let (status, waited) = (self.status()?, self.wall_time() - start);
            if status.is_some() || waited >= patience {
                return Ok(status);
            }
            sleep(poll_interval(waited).min(patience - waited))?;
        }
    }

    /// Sends what Ctrl-C would, and gives the group `patience` seconds for its last words.
    pub fn interrupt(&self, patience: f64) -> Result<()> {
        self.signal(libc::SIGINT);
        let sent = Instant::now();
        // Not `wait`, which our own interruption would cut short.
        while self.status()?.is_none() && sent.elapsed().as_secs_f64() < patience {
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    pub fn log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(&self.log)?).into())
    }

    /// The end of the output, for an error message.
    pub fn log_tail(&self) -> String {
        let log = self.log().unwrap_or_default();
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }

    /// Seconds since the start, without the pauses.
    pub fn wall_time(&self) -> f64 {
        (self.started.elapsed() - self.paused).as_secs_f64()
    }

    /// Seconds since the last start or restart.
    pub fn age(&self) -> f64 {
        self.leader_started.elapsed().as_secs_f64()
    }

    /// Seconds of CPU time, with those of the children that members have reaped.
    pub fn cpu_time(&self) -> f64 {
        let mut ticks = 0.0;
        for stat in self.read_of_members("stat") {
            // After the bracketed name, utime, stime, cutime and cstime follow eleven fields.
            let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
            ticks += fields.skip(11).take(4).flat_map(str::parse::<f64>).sum::<f64>();
        }
        // SAFETY: sysconf only reads a constant.
        ticks / unsafe { libc::sysconf(libc::_SC_CLK_TCK) } as f64
    }

    pub fn memory(&self) -> Memory {
        let mut memory = Memory::default();
        for rollup in self.read_of_members("smaps_rollup") {
            let mebibytes = |label| {
                crate::engine::last_number(&rollup, label).map_or(0.0, |kib| kib as f64 / 1024.0)
            };
            memory.resident += mebibytes("\nRss:");
            memory.proportional += mebibytes("\nPss:");
        }
        memory
    }

    /// The text of `/proc/PID/FILE` for each process now in the group.
    fn read_of_members<'a>(&'a self, file: &'a str) -> impl Iterator<Item = String> + 'a {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().to_str()?.parse::<libc::pid_t>().ok())
            // SAFETY: no memory is involved.
            .filter(|&pid| unsafe { libc::getpgid(pid) } == self.id())
            .filter_map(move |pid| fs::read_to_string(format!("/proc/{pid}/{file}")).ok())
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        let _ = self.leader.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, folder: &Path) -> Group {
        Group::start(Command::new("sh").args(["-c", script]), folder).unwrap()
    }

    #[test]
    fn a_pause_stops_the_children_and_the_clock() {
        let folder = tempfile::tempdir().unwrap();
        let mut group = shell("(while :; do :; done) & wait", folder.path());
        while group.cpu_time() < 0.05 {
            assert!(group.wall_time() < 30.0, "the child's time is not counted");
            sleep(0.01).unwrap();
        }
        let (cpu, wall) = (group.cpu_time(), group.wall_time());
        group.pause(|| sleep(1.0)).unwrap();
        assert!(group.cpu_time() - cpu < 0.5);
        assert!(group.wall_time() - wall < 0.5);
    }

    #[test]
    fn the_clock_runs_on_through_a_restart() {
        let folder = tempfile::tempdir().unwrap();
        let mut group = shell("sleep 0.1; exit 1", folder.path());
        group.wait(30.0).unwrap();
        group.restart(Command::new("sh").args(["-c", "exit 2"])).unwrap();
        assert_eq!(group.wait(30.0).unwrap().unwrap().code(), Some(2));
        assert!(group.wall_time() - group.age() > 0.05);
    }

    #[test]
    fn the_status_tells_an_exit_from_a_signal() {
        let folder = tempfile::tempdir().unwrap();
        let code = |script| shell(script, folder.path()).wait(30.0).unwrap().unwrap().code();
        assert_eq!(code("exit 77"), Some(77));
        assert_eq!(code("kill -9 $$"), None);
    }
}
