//! Compiles `schema/*.proto` to Rust types and to the descriptors that Python builds classes from.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=schema");
    let entries = fs::read_dir("schema")?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let mut compiler = protox::Compiler::new(["schema"])?;
    let descriptors = compiler.include_imports(true).open_files(files)?.file_descriptor_set();
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;
    prost_build::Config::new()
        .bytes(["."])
        .btree_map(["."])
        // A map of attributes has room for eleven, which unboxed would take 5 KB for each node.
        .boxed(".tensorflow.AttrValue.value.tensor")
        .boxed(".tensorflow.AttrValue.value.list")
        .boxed(".tensorflow.AttrValue.value.func")
        .compile_well_known_types()
        .include_file("schema.rs")
        .compile_fds(descriptors)?;
    Ok(())
}
