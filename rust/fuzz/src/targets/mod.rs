pub mod checkpoint;
pub mod graph;
pub mod ops;
pub mod records;
mod session;
pub mod tensor_proto;

use std::path::PathBuf;

/// A folder for the files of one thread's inputs.
struct Scratch(PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

fn scratch_path(name: &str) -> PathBuf {
    thread_local! {
        static FOLDER: Scratch = {
            let (process, thread) = (std::process::id(), std::thread::current().id());
            let folder = std::env::temp_dir().join(format!("tinytf-fuzz-{process}-{thread:?}"));
            std::fs::create_dir_all(&folder).expect("a temporary folder");
            Scratch(folder)
        };
    }
    FOLDER.with(|folder| folder.0.join(name))
}

fn write_scratch(name: &str, content: &[u8]) -> PathBuf {
    let path = scratch_path(name);
    std::fs::write(&path, content).expect("a temporary file");
    path
}
