//! The devices of a session or of eager execution, and the placing of nodes on them.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::SystemTime;

use tinytf_graph::{Edge, Graph, Node, NodeId};
use tinytf_planner::DeviceId;
use tinytf_tensor::{DeviceName, Result, ensure, invalid, status};

/// What TensorFlow reports for a CPU. Neither it nor tinytf enforces it.
const CPU_MEMORY_LIMIT: u64 = 256 << 20;
const MAX_CPUS: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// Has every part.
    pub name: DeviceName,
    pub memory_limit_bytes: u64,
    /// Random and never zero, so that it tells this device from an earlier one of its name.
    pub incarnation: u64,
}

impl Device {
    fn cpu(index: usize) -> Self {
        let name = DeviceName {
            job: Some("localhost".into()),
            replica: Some(0),
            task: Some(0),
            device_type: Some("CPU".into()),
            index: Some(index as i64),
        };
        // Each hasher has new random keys, but a forked child inherits its parent's.
        let incarnation = RandomState::new().hash_one((std::process::id(), SystemTime::now()));
        Self { name, memory_limit_bytes: CPU_MEMORY_LIMIT, incarnation: incarnation.max(1) }
    }

    pub fn device_type(&self) -> &str {
        self.name.device_type.as_deref().unwrap_or_default()
    }
}

/// Only devices that really run ops. All CPU devices share the host's memory and threads.
#[derive(Clone, Debug)]
pub struct DeviceRegistry {
    devices: Arc<[Device]>,
}

impl Default for DeviceRegistry {
    fn default() -> Self {
        Self { devices: Arc::new([Device::cpu(0)]) }
    }
}

impl DeviceRegistry {
    pub fn new(cpu_count: usize) -> Result<Self> {
        if cpu_count == 0 {
            return Err(status!(
                NotFound,
                "no CPU devices: device_count['CPU'] must be at least 1"
            ));
        }
        ensure!(cpu_count <= MAX_CPUS, "device_count['CPU'] must be at most {MAX_CPUS}");
        Ok(Self { devices: (0..cpu_count).map(Device::cpu).collect() })
    }

    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    fn first_match(&self, name: &DeviceName) -> Option<&Device> {
        self.devices.iter().find(|device| name.matches(&device.name))
    }

    fn listing(&self) -> String {
        let names: Vec<_> = self.devices.iter().take(8).map(|d| d.name.to_string()).collect();
        names.join(", ") + if self.devices.len() > names.len() { ", ..." } else { "" }
    }

    /// The first device that a full, partial or legacy name fits.
    pub fn find(&self, name: &str) -> Result<&Device> {
        let found = DeviceName::parse(name).and_then(|parsed| {
            self.first_match(&parsed).ok_or_else(|| invalid!("there is no device '{name}'"))
        });
        found.map_err(|error| invalid!("{}. Use one of: {}", error.message(), self.listing()))
    }

    /// The device for a node that asks for `name`. Soft placement may choose another type or index,
    /// but never another job, replica or task.
    pub fn place(&self, name: &str, is_soft: bool) -> Result<&Device> {
        let wanted = DeviceName::parse(name)?;
        if let Some(device) = self.first_match(&wanted) {
            return Ok(device);
        }
        let way_out =
            match self.first_match(&DeviceName { device_type: None, index: None, ..wanted }) {
                Some(device) if is_soft => return Ok(device),
                Some(_) => {
                    "Pass config=tf.ConfigProto(allow_soft_placement=True) to the Session, or"
                }
                None => "tinytf runs in one process, so",
            };
        Err(invalid!(
            "Cannot assign a device: the node asks for '{name}', but the devices are: {}. \
             {way_out} remove the device: import_meta_graph has clear_devices=True, and a \
             GraphDef's nodes take `node.device = \"\"`",
            self.listing()
        ))
    }

    /// The position of the device that [`Self::place`] gives, or of the first if that refuses.
    pub fn position(&self, name: &str) -> DeviceId {
        if self.devices.len() == 1 || name.is_empty() {
            return 0;
        }
        self.place(name, true).map_or(0, |device| device.name.index.unwrap_or(0) as DeviceId)
    }

    /// Places one of a graph's own nodes. Those in function bodies run wherever their call does.
    pub fn place_node(&self, node: &Node, is_soft: bool) -> Result<&Device> {
        match node.device.as_str() {
            "" => Ok(&self.devices[0]),
            name => self.place(name, is_soft).map_err(|error| error.at_node(&node.name, &node.op)),
        }
    }
}

/// The nodes that `roots` need when `feeds` are given, in the graph's order.
pub fn needed_nodes(graph: &Graph, roots: &[NodeId], feeds: &[Edge]) -> Result<Vec<NodeId>> {
    let feeds: rustc_hash::FxHashSet<_> = feeds.iter().collect();
    let (mut is_needed, mut pending) = (vec![false; graph.nodes().len()], roots.to_vec());
    while let Some(id) = pending.pop() {
        let node = graph.node(id)?;
        if !std::mem::replace(&mut is_needed[id], true) {
            pending.extend(node.inputs.iter().filter(|e| !feeds.contains(e)).map(|edge| edge.node));
            pending.extend(&node.control_inputs);
        }
    }
    Ok((0..is_needed.len()).filter(|&id| is_needed[id]).collect())
}
