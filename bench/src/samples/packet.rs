//! Ethernet frames with right checksums, between addresses that are kept for documentation.

const SENDER: [u8; 4] = [192, 0, 2, 1];
const RECEIVER: [u8; 4] = [192, 0, 2, 2];
const SENDER_CARD: [u8; 6] = [2, 0, 0, 0, 0, 1];
const RECEIVER_CARD: [u8; 6] = [2, 0, 0, 0, 0, 2];

const ICMP: u8 = 1;
const TCP: u8 = 6;
const UDP: u8 = 17;

/// An ARP request, a ping, a UDP datagram, and a TCP segment that opens a connection.
pub fn all() -> Vec<Vec<u8>> {
    let arp = [&[0, 1, 8, 0, 6, 4, 0, 1][..], &SENDER_CARD, &SENDER, &[0; 6], &RECEIVER].concat();
    let ping = [&[8, 0, 0, 0, 0, 7, 0, 1][..], b"ping"].concat();
    let ports = [0xc0, 0, 0, 7];
    let udp = [&ports[..], &[0, 12, 0, 0], b"echo"].concat();
    let (sequence, acknowledged, segment_size) = ([0, 0, 1, 0], [0; 4], [2, 4, 5, 0xb4]);
    let syn_and_window = [0x60, 2, 0x10, 0];
    let tcp = [ports, sequence, acknowledged, syn_and_window, [0; 4], segment_size].concat();
    vec![
        frame(0x0806, &arp),
        ipv4(ICMP, &sealed(&[], ping, 2)),
        ipv4(UDP, &sealed(&pseudo_header(UDP, &udp), udp, 6)),
        ipv4(TCP, &sealed(&pseudo_header(TCP, &tcp), tcp, 16)),
    ]
}

fn frame(kind: u16, payload: &[u8]) -> Vec<u8> {
    [&RECEIVER_CARD[..], &SENDER_CARD, &kind.to_be_bytes(), payload].concat()
}

fn ipv4(protocol: u8, payload: &[u8]) -> Vec<u8> {
    let length = 20 + payload.len() as u8;
    let header = [[0x45, 0, 0, length], [0, 1, 0x40, 0], [64, protocol, 0, 0], SENDER, RECEIVER];
    frame(0x0800, &[&sealed(&[], header.concat(), 10), payload].concat())
}

fn pseudo_header(protocol: u8, segment: &[u8]) -> Vec<u8> {
    [SENDER, RECEIVER, [0, protocol, 0, segment.len() as u8]].concat()
}

/// `data`, with the checksum of `prefix` and itself at `place`. Both have even lengths.
fn sealed(prefix: &[u8], mut data: Vec<u8>, place: usize) -> Vec<u8> {
    let words = prefix.chunks(2).chain(data.chunks(2));
    let sum: u32 = words.map(|word| u32::from(word[0]) << 8 | u32::from(word[1])).sum();
    // The carries wrap around, which is to count modulo one less than a power of two.
    let checksum = !((sum % 0xffff) as u16);
    data[place..place + 2].copy_from_slice(&checksum.to_be_bytes());
    data
}
