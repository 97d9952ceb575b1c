//! The arguments of a call that is yet to be made. Handles and addresses are not known until
//! earlier calls return them, so they stand as numbered slots of 64 bits.

use super::names::Naming;
use crate::case::Float;
use std::{
    ffi::{c_char, c_void},
    marker::PhantomData,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub index: u32,
    /// Whether the counter of the loop around it is added to the index.
    pub counted: bool,
}

impl Slot {
    pub fn at(index: u32) -> Self {
        Self {
            index,
            counted: false,
        }
    }
}

/// What a slot holds, if there is one, plus `offset`, plus `stride` times the loop's counter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub slot: Option<Slot>,
    pub offset: u64,
    pub stride: u64,
}

impl Value {
    pub fn plus(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes as u64,
            ..self
        }
    }

    pub fn stepping(self, bytes: usize) -> Self {
        Self {
            stride: bytes as u64,
            ..self
        }
    }
}

impl From<u64> for Value {
    fn from(offset: u64) -> Self {
        Self {
            offset,
            ..Self::default()
        }
    }
}

impl From<Slot> for Value {
    fn from(slot: Slot) -> Self {
        Self {
            slot: Some(slot),
            ..Self::default()
        }
    }
}

/// How wide a number is, and how it is spelled.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// 32 bits.
    Count,
    /// 64 bits: a size or a handle.
    Wide,
    HostAddress,
    /// A `CUdeviceptr` that may hold an address of the host.
    AnyAddress,
    Float,
    /// An enumerator, which is worth spelling even if it is 0.
    Choice(Naming),
    Flags(Naming),
    /// An enumerator of 16 bits.
    Short(Naming),
}

impl Kind {
    pub const fn bytes(self) -> usize {
        match self {
            Self::Wide | Self::HostAddress | Self::AnyAddress => 8,
            Self::Count | Self::Float | Self::Choice(_) | Self::Flags(_) => 4,
            Self::Short(_) => 2,
        }
    }
}

/// A member of one of CUDA's structs.
#[derive(Debug)]
pub struct Field {
    /// As in `cuda.h`, such as `res.linear.devPtr`.
    pub name: &'static str,
    pub offset: usize,
    pub kind: Kind,
}

/// A struct's C name, its size, and those of its members that are not left 0.
#[derive(Clone, Debug)]
pub struct Struct {
    pub c_type: &'static str,
    pub bytes: usize,
    pub fields: Vec<(&'static Field, Value)>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Number(Kind, Value),
    /// A pointer to where the call leaves a result: a whole variable, or a member of one.
    Result(Slot, Option<&'static Field>),
    /// A handle that the call frees.
    Freed(Slot),
    /// The bytes of the text before it, with its NUL.
    SizeOfText(usize),
    /// The rest are pointers too.
    Null,
    Text(String),
    Struct(Struct),
    /// Two or more, side by side.
    Structs(Vec<Struct>),
    /// With the C type of an element.
    Array(&'static str, Kind, Vec<Value>),
    /// A kernel's parameters. A 32-bit one reads the low half of its value.
    Parameters(Vec<Value>),
}

impl Argument {
    pub fn structs(&self) -> &[Struct] {
        match self {
            Self::Struct(one) => std::slice::from_ref(one),
            Self::Structs(all) => all,
            _ => &[],
        }
    }
}

/// What can stand for a parameter of the C type `T`.
pub trait Passes<T> {
    fn argument(self) -> Argument;
}

/// A value of the type `T`, such as a `CUarray`.
#[derive(Debug)]
pub struct Handle<T>(pub Value, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

/// An argument that is meant for a parameter of the type `T`.
pub struct Typed<T>(pub Argument, PhantomData<fn() -> T>);

impl<T> Typed<T> {
    pub fn new(argument: Argument) -> Self {
        Self(argument, PhantomData)
    }
}

impl<T> Handle<T> {
    pub fn of(value: impl Into<Value>) -> Self {
        Self(value.into(), PhantomData)
    }

    pub fn slot(self) -> Slot {
        self.0.slot.expect("only a variable is written or freed")
    }

    /// For the call that makes it.
    pub fn result(self) -> Typed<*mut T> {
        Typed::new(Argument::Result(self.slot(), None))
    }

    pub fn freed(self) -> Typed<T> {
        Typed::new(Argument::Freed(self.slot()))
    }
}

/// An address in the host's memory.
#[derive(Clone, Copy, Debug)]
pub struct Host(pub Value);

pub struct Null;

macro_rules! passes {
    ($($({$generic:ident})? $from:ty as $to:ty = |$it:pat_param| $argument:expr;)+) => {$(
        impl$(<$generic>)? Passes<$to> for $from {
            fn argument(self) -> Argument {
                let $it = self;
                $argument
            }
        }
    )+};
}

passes! {
    u32 as u32 = |it| Argument::Number(Kind::Count, u64::from(it).into());
    u8 as u8 = |it| Argument::Number(Kind::Count, u64::from(it).into());
    u32 as i32 = |it| Argument::Number(Kind::Count, u64::from(it).into());
    usize as usize = |it| Argument::Number(Kind::Wide, (it as u64).into());
    Float as f32 = |it| Argument::Number(Kind::Float, u64::from(it.0).into());
    (u32, Naming) as u32 = |(it, naming)| Argument::Number(Kind::Choice(naming), u64::from(it).into());
    Value as u64 = |it| Argument::Number(Kind::Wide, it);
    Host as *const c_void = |it| Argument::Number(Kind::HostAddress, it.0);
    Host as *mut c_void = |it| Argument::Number(Kind::HostAddress, it.0);
    &str as *const c_char = |it| Argument::Text(it.into());
    String as *const c_void = |it| Argument::Text(it);
    Vec<Value> as *mut *mut c_void = |it| Argument::Parameters(it);
    {T} Handle<T> as T = |it| Argument::Number(Kind::Wide, it.0);
    {T} Typed<T> as T = |it| it.0;
    {T} Option<Typed<*const T>> as *const T = |it| it.map_or(Argument::Null, |it| it.0);
    {T} Null as *mut T = |_| Argument::Null;
    {T} Null as *const T = |_| Argument::Null;
}

/// An enumerator or flags, with their way of being spelled.
pub fn named(number: u32, naming: Naming) -> (u32, Naming) {
    (number, naming)
}
