name: Tools
description: Installs Deno, and the programs that the tests use

runs:
  using: composite
  steps:
    - uses: denoland/setup-deno@v2
      with:
        deno-version: 2.9.6
    - if: runner.os == 'Linux'
      run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux jq zsh fish
      shell: bash
    - if: runner.os == 'macOS'
      # A socket's path may have 103 bytes there, and the usual temp folder takes over half of them.
      run: brew install tmux fish && echo TMPDIR=/private/tmp >>"$GITHUB_ENV"
      shell: bash
