fn main() {
    exa_build::compile("specs");
}
