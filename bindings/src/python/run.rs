//! Runs Rust code without the GIL, while Python still gets its signals and its progress.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use itemsets_core::{Budget, Control, Progress};
use pyo3::prelude::*;

use crate::failure::Outcome;

/// How often Python gets its turn.
pub const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// How a call runs, as opposed to what it computes.
#[derive(FromPyObject)]
pub struct Run {
    threads: usize,
    memory_limit: Option<usize>,
    /// Takes the share done and the itemsets found.
    report: Option<Py<PyAny>>,
    /// Takes the name of the miner that ran.
    note_miner: Py<PyAny>,
}

impl Run {
    /// Raises what a signal handler or the progress callback raises.
    pub fn attend(&self, py: Python, progress: Progress) -> PyResult<()> {
        py.check_signals()?;
        self.report.as_ref().map_or(Ok(()), |report| {
            report.call1(py, (progress.share, progress.itemsets)).map(drop)
        })
    }

    pub fn end(&self, py: Python, control: &Control) -> PyResult<()> {
        let miner = control.miner();
        miner.map_or(Ok(()), |miner| self.note_miner.call1(py, (miner,)).map(drop))
    }

    pub fn watch<T: Send>(
        self,
        py: Python,
        work: impl FnOnce(&Control) -> Outcome<T> + Send,
    ) -> PyResult<T> {
        let state = Arc::new(Mutex::new((Instant::now(), None)));
        let run = Arc::new(self);
        let (shared, watching) = (state.clone(), run.clone());
        let watcher = move |progress| {
            let (last, raised) = &mut *shared.lock().expect("only this thread takes it");
            if last.elapsed() > POLL_INTERVAL {
                *raised = Python::attach(|py| watching.attend(py, progress)).err();
                *last = Instant::now();
            }
            raised.is_none()
        };
        let control =
            Control::new(run.threads, Budget::new(run.memory_limit), Some(Box::new(watcher)));
        let outcome = py.detach(|| work(&control));
        let raised = state.lock().expect("only this thread takes it").1.take();
        raised.map_or_else(|| run.end(py, &control), Err)?;
        Ok(outcome?)
    }
}
