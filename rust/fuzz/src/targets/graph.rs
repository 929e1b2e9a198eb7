//! Graphs and model files, through import, the passes, compiling and a run.

use prost::Message;
use tinytf_formats::model_file::{Content, ModelFile};
use tinytf_formats::proto::tensor_info::Encoding;
use tinytf_formats::proto::{GraphDef, MetaGraphDef, SavedModel, SignatureDef, TensorInfo};
use tinytf_formats::saved_model::Startup;
use tinytf_runtime::model::{Model, ModelOptions, Selection};
use tinytf_tensor::{Result, invalid, status};

use super::{session, write_scratch};
use crate::choices::Choices;
use crate::generate::{Builder, damage};
use crate::{MEMORY_LIMIT, Random};

/// First bytes that no model file has. Each is followed by choices of damage, and then by choices
/// of a program, or by a `GraphDef`.
const GENERATED: u8 = 0;
const STORED: u8 = 1;

const TEXT: &str = r#"
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } } # A comment.
  attr { key: "value" value < tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } }
    tensor_content: "\000\000\200?\x00\x00\x00@" } > } }
node { name: 'y' op: "Mul" input: ["x", "c:0", "^x"] }
versions { producer: 27 }"#;

fn generate(mut choices: Choices) -> Result<GraphDef> {
    let mut builder = Builder::new(choices.pick(&["MatMul", "Conv2D"]), b"", choices);
    builder.program().map(|()| builder.finish())
}

/// What `tinytf.load`, a call, `tinytf show` and pickling do.
fn load(content: &[u8]) -> Result<()> {
    let ModelFile { path, content } = ModelFile::read(&write_scratch("model", content))?;
    let options =
        ModelOptions { threads: 1, memory_limit: Some(MEMORY_LIMIT), ..Default::default() };
    let (all, settings) = (Selection::default(), options.clone());
    let (model, startup) = match content {
        Content::Frozen(def) => {
            let startup = Startup::of_frozen(&def);
            (Model::frozen(*def, &path, &startup, &all, settings)?, startup)
        }
        Content::SavedModel(mut saved) => {
            let mut meta = saved.meta_graphs.swap_remove(0);
            let startup = Startup::of(&mut meta, &path, true)?;
            (Model::saved(meta, &path, &startup, &all, settings)?, startup)
        }
    };
    model.unsupported_ops();
    model.start(&startup, &|| Err(status!(Cancelled, "the start takes long")))?;
    for signature in model.signatures.values() {
        model.outline(signature)?;
        let graph = model.graph().read();
        let request = signature.full_request(&graph)?;
        let feeds = request.feeds.iter().map(|&edge| session::feed(&graph, edge));
        let feeds = feeds.collect::<Result<Vec<_>>>()?;
        drop(graph);
        model.function(&request)?.call(&mut { feeds }, session::briefly())?;
    }
    Model::from_snapshot(model.snapshot()?.into(), options).map(drop)
}

pub fn run(input: &[u8]) -> Result<()> {
    let Some((&kind @ (GENERATED | STORED), rest)) = input.split_first() else {
        return load(input);
    };
    let mut choices = Choices::new(rest);
    let mut damages = choices.share(damage::LEN);
    let mut def = match kind {
        GENERATED => generate(choices)?,
        _ => GraphDef::decode(choices.rest()).map_err(|error| invalid!("{error}"))?,
    };
    damage::apply(&mut def, &mut damages);
    let plain = session::run_last(def.clone(), false, false);
    session::run_last(def, true, false).and(plain)
}

fn saved_model(def: GraphDef) -> SavedModel {
    let info = |name: &String| {
        let encoding = Some(Encoding::Name(format!("{name}:0")));
        (name.clone(), TensorInfo { encoding, ..TensorInfo::default() })
    };
    let inputs = def.node.iter().filter(|node| node.op == "Placeholder");
    let signature = SignatureDef {
        inputs: inputs.map(|node| info(&node.name)).collect(),
        outputs: def.node.last().map(|node| info(&node.name)).into_iter().collect(),
        ..SignatureDef::default()
    };
    let signature_def = [("f".to_owned(), signature)].into();
    let meta = MetaGraphDef { graph_def: Some(def), signature_def, ..MetaGraphDef::default() };
    SavedModel { saved_model_schema_version: 1, meta_graphs: vec![meta] }
}

/// Random programs that run, and a few of them as files.
pub fn seeds() -> Vec<Vec<u8>> {
    const HEAD: usize = 1 + damage::LEN;
    let (mut random, mut seeds) = (Random(0), vec![TEXT.into()]);
    for round in 0..160 {
        // A byte below 128 varies the program, but spoils nothing.
        let mut input = vec![GENERATED; HEAD];
        input.extend((0..600).map(|_| random.below(128) as u8));
        let runs = crate::GRAPH.run(&input).is_ok();
        let Some(def) = generate(Choices::new(&input[HEAD..])).ok().filter(|_| runs) else {
            continue;
        };
        match round % 16 {
            0 => seeds.push(def.encode_to_vec()),
            1 => seeds.push(saved_model(def).encode_to_vec()),
            2 => seeds.push([&[STORED], &input[1..HEAD], &def.encode_to_vec()].concat()),
            _ => seeds.push(input),
        }
    }
    seeds
}
