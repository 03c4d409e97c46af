# All that `./run` and `./run test` need, for an account without root. docs/installing.md has the commands.
name: frmlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cmake
  - make
  - pkg-config
  - libblas=*=*openblas
  - liblapacke
  - openblas
  - lua=5.4
  - ncurses
  - readline
  - jansson
  - zlib
  - libutf8proc
  - cairo
  - giflib
  - libzip
  - expat
  - gnuplot
  - font-ttf-dejavu-sans-mono
  # Only the tests need these.
  - cmocka
  - libvterm
  - parallel
  - curl
  - python
  - zsh
