//! num-bigint: a typed, recursive tree of arithmetic.
#![no_main]
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use num_bigint::BigInt;

/// Large enough for the long multiplication algorithms, small enough to stay quick.
const MAX_BITS: u64 = 20_000;

#[derive(Arbitrary, Debug)]
enum Expression {
    Small(i64),
    Bytes(Vec<u8>),
    Text(String, u8),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<Expression>, Box<Expression>),
}

#[derive(Arbitrary, Debug)]
enum Unary {
    Negate,
    Not,
    ShiftLeft(u16),
    ShiftRight(u16),
    Power(u8),
    Root(u8),
    SetBit(u16, bool),
    Reprint(u8),
}

#[derive(Arbitrary, Debug)]
enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    Max,
    PowerModulo(u16),
}

fn radix(byte: u8) -> u32 {
    2 + u32::from(byte) % 35
}

fn unary(operator: &Unary, mut x: BigInt) -> Option<BigInt> {
    Some(match *operator {
        Unary::Negate => -x,
        Unary::Not => !x,
        Unary::ShiftLeft(bits) => x << bits,
        Unary::ShiftRight(bits) => x >> bits,
        Unary::Power(n) if x.bits() * u64::from(n) > MAX_BITS => return None,
        Unary::Power(n) => x.pow(n.into()),
        Unary::Root(n) => x.magnitude().nth_root(1 + u32::from(n % 5)).into(),
        Unary::SetBit(index, value) => {
            x.set_bit(index.into(), value);
            x
        }
        Unary::Reprint(base) => {
            BigInt::parse_bytes(x.to_str_radix(radix(base)).as_bytes(), radix(base))?
        }
    })
}

fn binary(operator: &Binary, x: BigInt, y: BigInt) -> Option<BigInt> {
    Some(match *operator {
        Binary::Divide | Binary::Remainder | Binary::PowerModulo(_) if y.bits() == 0 => {
            return None
        }
        Binary::Add => x + y,
        Binary::Subtract => x - y,
        Binary::Multiply => x * y,
        Binary::Divide => x / y,
        Binary::Remainder => x % y,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Max => x.max(y),
        Binary::PowerModulo(_) if y.bits() > 512 => return None,
        Binary::PowerModulo(exponent) => x.modpow(&exponent.into(), &y),
    })
}

/// `None` when the expression is undefined, too large, or has more nodes than `fuel`.
fn evaluate(expression: &Expression, fuel: &mut u32) -> Option<BigInt> {
    *fuel = fuel.checked_sub(1)?;
    let value = match expression {
        Expression::Small(n) => BigInt::from(*n),
        Expression::Bytes(bytes) => BigInt::from_signed_bytes_le(bytes),
        Expression::Text(text, base) => BigInt::parse_bytes(text.as_bytes(), radix(*base))?,
        Expression::Unary(operator, x) => unary(operator, evaluate(x, fuel)?)?,
        Expression::Binary(operator, x, y) => {
            binary(operator, evaluate(x, fuel)?, evaluate(y, fuel)?)?
        }
    };
    (value.bits() <= MAX_BITS).then_some(value)
}

fuzz_target!(|expression: Expression| {
    std::hint::black_box(evaluate(&expression, &mut 32));
});
