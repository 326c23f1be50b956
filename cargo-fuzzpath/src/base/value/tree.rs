//! A value's tokens, with how they nest. It is a flat list, so that no depth overflows our stack.

use super::token::{self, Group, Scalar, Token};
use std::cmp::Reverse;
use std::ops::Range;

/// A token, which holds those up to its `end` if it starts a group or an entry.
pub struct Node<'a> {
    pub token: Token<'a>,
    /// Where it stands in the text.
    pub offset: usize,
    pub parent: Option<usize>,
    pub end: usize,
    /// A hash of all that it holds, whatever the order within its sets.
    pub digest: u64,
}

/// A value. A group holds its entries and then its `Close`.
pub struct Tree<'a> {
    pub nodes: Vec<Node<'a>>,
}

impl<'a> Tree<'a> {
    /// Reads any text.
    pub fn parse(text: &'a str) -> Self {
        Self::of(token::tokens(text))
    }

    fn of(tokens: Vec<(Token<'a>, usize)>) -> Self {
        let (mut nodes, mut open) = (Vec::<Node>::with_capacity(tokens.len()), Vec::<usize>::new());
        for (at, &(token, offset)) in tokens.iter().enumerate() {
            if matches!(token, Token::Entry | Token::Close) {
                if let Some(entry) = open.pop_if(|last| nodes[*last].token == Token::Entry) {
                    nodes[entry].end = at;
                }
            }
            let parent = open.last().copied();
            nodes.push(Node { token, offset, parent, end: at + 1, digest: 0 });
            match token {
                Token::Open(..) | Token::Entry => {
                    nodes[at].end = tokens.len();
                    open.push(at);
                }
                Token::Close => open.pop().into_iter().for_each(|it| nodes[it].end = at + 1),
                _ => {}
            }
        }
        // A node's children come after it, and have each added themselves by the time it is met.
        for at in (0..nodes.len()).rev() {
            let digest = mix(nodes[at].digest, hash(nodes[at].token));
            nodes[at].digest = digest;
            if let Some(parent) = nodes[at].parent.map(|parent| &mut nodes[parent]) {
                parent.digest = match parent.token {
                    Token::Open(Group::Set, _) => parent.digest.wrapping_add(digest),
                    _ => mix(parent.digest, digest),
                };
            }
        }
        Self { nodes }
    }

    /// The token at an index, unless the text has ended there.
    pub fn token(&self, at: usize) -> Option<Token<'a>> {
        self.nodes.get(at).map(|node| node.token)
    }

    /// The number or character at an index.
    pub fn scalar(&self, at: usize) -> Option<Scalar> {
        match self.token(at)? {
            Token::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// A node, and the later ones with its parent.
    pub fn onwards(&self, at: usize) -> impl Iterator<Item = usize> + '_ {
        let parent = self.nodes.get(at).map(|node| node.parent);
        let is_sibling = move |at: &usize| self.nodes.get(*at).map(|it| it.parent) == parent;
        let all = std::iter::successors(Some(at), |&at| self.nodes.get(at).map(|it| it.end));
        all.take_while(move |at| parent.is_some() && is_sibling(at))
    }

    /// The entries of the group that opens here.
    pub fn entries(&self, open: usize) -> impl Iterator<Item = usize> + '_ {
        self.onwards(open + 1).filter(|&at| self.nodes[at].token == Token::Entry)
    }

    /// The nodes around one, from the inside.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> + '_ {
        let parent = |at: &usize| self.nodes.get(*at)?.parent;
        std::iter::successors(parent(&at), parent)
    }

    /// The innermost group around a node: where it opens, and its kind.
    pub fn group(&self, at: usize) -> Option<(usize, Group)> {
        self.ancestors(at).find_map(|open| match self.nodes[open].token {
            Token::Open(group, _) => Some((open, group)),
            _ => None,
        })
    }

    /// The name of the field that an entry of a struct holds.
    pub fn field(&self, entry: usize) -> Option<&'a str> {
        match (self.token(entry)?, self.token(entry + 1)?, self.group(entry)?.1) {
            (Token::Entry, Token::Word(name), Group::Struct) => Some(name),
            _ => None,
        }
    }

    /// The key of a map's entry, or all of any other entry.
    pub fn key(&self, entry: usize) -> Range<usize> {
        let colon = self.onwards(entry + 1).find(|&at| self.nodes[at].token == Token::Mark(':'));
        entry + 1..colon.unwrap_or(self.nodes[entry].end)
    }

    /// The bytes of a string, or of a list of bytes.
    pub fn bytes(&self, open: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        for entry in self.entries(open) {
            match (self.nodes[open].token, self.scalar(entry + 1)?) {
                (Token::Open(Group::Text, _), Scalar::Char(c)) => {
                    bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes())
                }
                (Token::Open(Group::List, _), Scalar::Whole { size, is_negative: false }) => {
                    bytes.push(size.try_into().ok()?)
                }
                _ => return None,
            }
        }
        Some(bytes)
    }

    /// Moves an entry in front of an earlier one of its group, unless that is never closed.
    pub fn move_before(&mut self, entry: usize, earlier: usize) -> bool {
        let (mut tokens, end) = (self.tokens(), self.nodes[entry].end);
        tokens[earlier..end].rotate_right(end - entry);
        (end < tokens.len()).then(|| *self = Self::of(tokens)).is_some()
    }

    /// Puts the keys of each set in falling order. A new entry starts with the least key, and would
    /// take the place of an earlier one that had it.
    pub fn with_falling_keys(self) -> Self {
        let (mut tokens, len) = (self.tokens(), self.nodes.len());
        for open in
            (0..len).rev().filter(|&at| matches!(self.token(at), Some(Token::Open(Group::Set, _))))
        {
            let mut entries = Vec::from_iter(self.entries(open));
            entries.retain(|&entry| self.nodes[entry].end < len);
            entries.reverse();
            entries.sort_by_cached_key(|&entry| {
                Reverse(Vec::from_iter(tokens[self.key(entry)].iter().map(|it| size(it.0))))
            });
            let sorted = entries.iter().flat_map(|&entry| &tokens[entry..self.nodes[entry].end]);
            let sorted = Vec::from_iter(sorted.copied());
            tokens[open + 1..][..sorted.len()].copy_from_slice(&sorted);
        }
        Self::of(tokens)
    }

    fn tokens(&self) -> Vec<(Token<'a>, usize)> {
        self.nodes.iter().map(|node| (node.token, node.offset)).collect()
    }
}

/// How far a token is from what zeros decode to.
fn size(token: Token) -> u128 {
    match token {
        Token::Scalar(Scalar::Float(bits)) => bits.into(),
        Token::Scalar(scalar) => scalar.whole().unwrap_or_default().unsigned_abs(),
        Token::Entry | Token::Word("true") | Token::Open(_, "Some") => 1,
        _ => 0,
    }
}

/// A hash of a token.
pub fn hash(token: Token) -> u64 {
    let of_name = |kind: u64, name: &str| name.bytes().fold(kind, |it, byte| mix(it, byte.into()));
    match token {
        Token::Entry => 1,
        Token::Close => 2,
        Token::Mark(mark) => mix(3, mark.into()),
        Token::Scalar(Scalar::Char(c)) => mix(4, c.into()),
        Token::Scalar(Scalar::Float(bits)) => mix(5, bits),
        Token::Scalar(Scalar::Whole { size, is_negative }) => {
            mix(mix(6 + u64::from(is_negative), size as u64), (size >> 64) as u64)
        }
        Token::Word(word) => of_name(8, word),
        Token::Open(group, name) => of_name(9 + group as u64, name),
    }
}

/// Adds a word to a hash. Every token of every decoded value passes here, which rules out SipHash.
pub fn mix(hash: u64, word: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let stir = |it: u64| (it ^ it >> 32).wrapping_mul(ODD);
    stir(stir(stir(hash.wrapping_add(ODD)) ^ word))
}
