fn main() {
    for f in std::env::args().skip(1) {
        match throng::network::Network::load(&f) {
            Ok(n) => println!("{}", n.to_rha()),
            Err(e) => println!("{e}"),
        }
    }
}
