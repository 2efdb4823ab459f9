#!/bin/sh
# Installs the Ghosty CLI that matches {{server}} in ~/.ghosty/bin, and remembers that address.
# Set GHOSTY_NO_MODIFY_PATH=1 to leave your shell's start-up file alone.
set -eu

server='{{server}}'
bin="$HOME/.ghosty/bin"

fail() {
  printf '%s\n' "$1" >&2
  exit 1
}

find_platform() {
  case "$(uname -s)" in
    Linux) system=linux ;;
    Darwin) system=darwin ;;
    *) fail "This installer is for Linux and macOS. On Windows, run this in PowerShell: irm $server/install.ps1 | iex" ;;
  esac
  case "$(uname -m)" in
    x86_64 | amd64) platform=$system-amd64 ;;
    aarch64 | arm64) platform=$system-arm64 ;;
    *) fail "Ghosty does not run on this computer's processor ($(uname -m))." ;;
  esac
}

download() {
  if command -v curl >/dev/null; then
    curl -fsL -o "$2" "$server/downloads/$1-$platform"
  else
    wget -q -O "$2" "$server/downloads/$1-$platform"
  fi && chmod 755 "$2"
}

put_on_path() {
  case ":$PATH:" in
    *":$bin:"*) return ;;
    *":$HOME/.local/bin:"*)
      mkdir -p "$HOME/.local/bin"
      for program in "$bin"/ghosty*; do ln -sf "$program" "$HOME/.local/bin/"; done
      return
      ;;
  esac
  echo "Until ghosty is on your PATH, run it as $bin/ghosty."
  [ -z "${GHOSTY_NO_MODIFY_PATH:-}" ] || return 0

  line='export PATH="$HOME/.ghosty/bin:$PATH"'
  case "${SHELL:-}:$system" in
    */zsh:*) startup="${ZDOTDIR:-$HOME}/.zshrc" ;;
    */fish:*) startup="$HOME/.config/fish/conf.d/ghosty.fish" line='fish_add_path -g "$HOME/.ghosty/bin"' ;;
    */bash:linux) startup="$HOME/.bashrc" ;;
    */bash:*) [ -f "$HOME/.bash_profile" ] && startup="$HOME/.bash_profile" || startup="$HOME/.profile" ;;
    *) startup="$HOME/.profile" ;;
  esac
  mkdir -p "$(dirname "$startup")"
  if grep -qsF "$line" "$startup" || printf '\n%s\n' "$line" >>"$startup"; then
    echo "It will be in any new terminal: $startup sees to that."
  fi
}

# Nothing runs until this last function has arrived whole.
main() {
  find_platform
  (umask 077 && mkdir -p "$bin")
  work=$(mktemp -d "$bin/.install.XXXXXX")
  trap 'rm -rf "$work"' EXIT

  download ghosty "$work/ghosty" ||
    fail "Could not download ghosty-$platform from $server. Check your connection. If it is fine, ask the server's administrator to put that file in the downloads folder."
  "$work/ghosty" --version >/dev/null 2>&1 ||
    fail "The file ghosty-$platform from $server does not run here, so nothing was changed. Tell the server's administrator."
  mv -f "$work/ghosty" "$bin/ghosty"
  # The bridge for editors is optional.
  if download ghosty-acp "$work/ghosty-acp"; then mv -f "$work/ghosty-acp" "$bin/ghosty-acp"; fi
  printf '%s\n' "$server" >"$HOME/.ghosty/server"

  echo "Installed $bin/ghosty."
  put_on_path
  echo "Next, sign in: ghosty login"
}

main
