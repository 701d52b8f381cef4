//! A search that runs on a thread of its own, and waits whenever its reader falls behind.

use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use itemsets_core::{Answer, Budget, Columns, Control, Error, LineFormat, Lines};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::run::{POLL_INTERVAL, Run};
use crate::arrow::column::Column;
use crate::failure::Outcome;
use crate::job::work::Work;
use crate::output::answer::Decoding;
use crate::output::decode::with_decoder;

enum Delivery {
    Frame(Column),
    Text(Vec<u8>),
}

type Running = (Receiver<Outcome<Delivery>>, JoinHandle<()>);
type Deliver<'a> = &'a (dyn Fn(Outcome<Delivery>) -> itemsets_core::Result<()> + Sync);

#[pyclass(frozen, module = "polars_itemsets._native")]
pub struct Stream {
    control: Arc<Control>,
    running: Mutex<Option<Running>>,
}

impl Stream {
    fn start(
        threads: usize,
        search: impl FnOnce(&Control, Deliver) -> itemsets_core::Result<()> + Send + 'static,
    ) -> PyResult<Self> {
        let control = Arc::new(Control::new(threads, Budget::new(None), None));
        let (shared, (sender, receiver)) = (control.clone(), sync_channel(2));
        let thread = thread::Builder::new().name("itemsets".into()).spawn(move || {
            if let Err(error) =
                search(&shared, &|batch| sender.send(batch).map_err(|_| Error::Interrupted))
            {
                let _ = sender.send(Err(error.into()));
            }
        })?;
        Ok(Self { control, running: Mutex::new(Some((receiver, thread))) })
    }

    pub fn of_frames(work: Work, decoding: Arc<Decoding>, threads: usize) -> PyResult<Self> {
        Self::start(threads, move |control, send| {
            let schema = work.schema();
            with_decoder!(&decoding.vocabulary.items, decoder => {
                // Chunks are small and soon gone, so they are not charged.
                let deliver = |chunk| {
                    let answer = Answer { fields: schema.fields(), chunks: vec![chunk] };
                    send(decoding.column(answer, &decoder, None, &Control::unlimited(1)).map(Delivery::Frame))
                };
                work.run(control, &|| Columns::new(schema, decoder.items(), Some(&deliver))).map(drop)
            })
        })
    }

    pub fn of_lines(work: Work, format: LineFormat, threads: usize) -> PyResult<Self> {
        Self::start(threads, move |control, send| {
            let deliver = |text: &[u8]| send(Ok(Delivery::Text(text.to_vec())));
            work.run(control, &|| Lines::new(&format, &deliver)).map(drop)
        })
    }

    /// Waits a little; `Disconnected` once the search is over.
    fn receive(&self) -> Result<Outcome<Delivery>, RecvTimeoutError> {
        let mut running = self.running.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let Some((receiver, _)) = &*running else { return Ok(Err(Error::Interrupted.into())) };
        let received = receiver.recv_timeout(POLL_INTERVAL);
        if let Err(RecvTimeoutError::Disconnected) = received
            && let Some((_, thread)) = running.take()
            && let Err(panic) = thread.join()
        {
            // A search that died must not pass for one that ended.
            std::panic::resume_unwind(panic);
        }
        received
    }

    fn stop(&self) {
        self.control.fail(Error::Interrupted);
        let running = self.running.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).take();
        if let Some((receiver, thread)) = running {
            drop(receiver);
            let _ = thread.join();
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.stop();
    }
}

#[pymethods]
impl Stream {
    /// The next Series or bytes, or None at the end.
    fn next(&self, py: Python, run: Run) -> PyResult<Option<Py<PyAny>>> {
        loop {
            let received = py.detach(|| self.receive());
            run.attend(py, self.control.progress())?;
            match received {
                Ok(Ok(Delivery::Frame(column))) => return column.into_py_any(py).map(Some),
                Ok(Ok(Delivery::Text(text))) => {
                    return Ok(Some(PyBytes::new(py, &text).into_any().unbind()));
                }
                Ok(Err(failure)) => return Err(failure.into()),
                Err(RecvTimeoutError::Disconnected) => {
                    return run.end(py, &self.control).map(|()| None);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// Stops the search, and waits for its threads to end.
    fn close(&self, py: Python) {
        py.detach(|| self.stop());
    }

    fn itemsets(&self) -> u64 {
        self.control.progress().itemsets
    }
}
