//! The one error type. Python maps its code to a `tf.errors` class.

use std::fmt;

pub type Result<T, E = Status> = std::result::Result<T, E>;

/// The canonical error codes, numbered as in gRPC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Cancelled = 1,
    Unknown = 2,
    InvalidArgument = 3,
    DeadlineExceeded = 4,
    NotFound = 5,
    AlreadyExists = 6,
    PermissionDenied = 7,
    ResourceExhausted = 8,
    FailedPrecondition = 9,
    Aborted = 10,
    OutOfRange = 11,
    Unimplemented = 12,
    Internal = 13,
    Unavailable = 14,
    DataLoss = 15,
}

/// An error. Boxed, so that a `Result` is barely larger than its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Status(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    code: Code,
    message: String,
    /// The name and op type of the node that failed.
    node: Option<(String, String)>,
}

impl Status {
    #[cold]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Details { code, message: message.into(), node: None }))
    }

    /// An I/O error on `path`, under the code that matches its kind.
    pub fn from_io(error: &std::io::Error, path: &std::path::Path) -> Self {
        use std::io::ErrorKind as Kind;
        let code = match error.kind() {
            Kind::NotFound => Code::NotFound,
            Kind::PermissionDenied => Code::PermissionDenied,
            Kind::AlreadyExists => Code::AlreadyExists,
            Kind::StorageFull | Kind::QuotaExceeded | Kind::OutOfMemory => Code::ResourceExhausted,
            Kind::IsADirectory | Kind::NotADirectory => Code::FailedPrecondition,
            Kind::UnexpectedEof => Code::DataLoss,
            _ => Code::Unknown,
        };
        Self::new(code, format!("{}: {error}", path.display()))
    }

    /// Runs `work`, and turns a panic in it into an `Internal` status.
    #[inline(always)]
    pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let cause = text.or(payload.downcast_ref().copied()).unwrap_or("a panic");
            Err(Self::new(Code::Internal, format!("a bug in tinytf, please report it: {cause}")))
        })
    }

    pub fn code(&self) -> Code {
        self.0.code
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn node_name(&self) -> Option<&str> {
        self.0.node.as_ref().map(|(name, _)| name.as_str())
    }

    /// Names the node that failed, unless one is named already.
    #[cold]
    pub fn at_node(mut self, name: &str, op: &str) -> Self {
        self.0.node.get_or_insert_with(|| (name.to_owned(), op.to_owned()));
        self
    }

    /// For a node that the user never made.
    #[cold]
    pub fn without_node(mut self) -> Self {
        self.0.node = None;
        self
    }

    /// Puts `context` in front of the message.
    #[cold]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Puts `note` after the message, in brackets.
    #[cold]
    pub fn note(mut self, note: impl fmt::Display) -> Self {
        self.0.message = format!("{} ({note})", self.0.message);
        self
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((name, op)) = &self.0.node {
            write!(f, "node '{name}' ({op}): ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Status {}

/// A [`Status`] with a formatted message: `status!(NotFound, "no key {key}")`.
#[macro_export]
macro_rules! status {
    ($code:ident, $($message:tt)+) => {
        $crate::Status::new($crate::Code::$code, format!($($message)+))
    };
}

/// An `InvalidArgument` status.
#[macro_export]
macro_rules! invalid {
    ($($message:tt)+) => { $crate::status!(InvalidArgument, $($message)+) };
}

/// Returns an `InvalidArgument` status unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::invalid!($($message)+));
        }
    };
}
