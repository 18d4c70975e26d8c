//! Lists whose items are named by typed ids.

use std::ops::{Index, IndexMut};

pub trait Item {
    type Id: Copy + From<usize> + Into<usize>;
}

macro_rules! arena_id {
    ($id:ident of $item:ident) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(usize);

        impl From<usize> for $id {
            fn from(at: usize) -> Self {
                Self(at)
            }
        }

        impl From<$id> for usize {
            fn from(id: $id) -> usize {
                id.0
            }
        }

        impl arena::Item for $item {
            type Id = $id;
        }
    };
}
pub(super) use arena_id;

#[derive(Clone, Debug)]
pub struct Arena<T>(Vec<T>);

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Arena(Vec::new())
    }
}

impl<T: Item> Arena<T> {
    pub fn push(&mut self, item: T) -> T::Id {
        self.0.push(item);
        (self.0.len() - 1).into()
    }

    pub fn ids(&self) -> impl Iterator<Item = T::Id> + use<T> {
        (0..self.0.len()).map(T::Id::from)
    }

    pub fn iter(&self) -> impl Iterator<Item = (T::Id, &T)> {
        self.ids().zip(&self.0)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut()
    }
}

impl<T: Item> Index<T::Id> for Arena<T> {
    type Output = T;

    fn index(&self, id: T::Id) -> &T {
        &self.0[id.into()]
    }
}

impl<T: Item> IndexMut<T::Id> for Arena<T> {
    fn index_mut(&mut self, id: T::Id) -> &mut T {
        &mut self.0[id.into()]
    }
}
