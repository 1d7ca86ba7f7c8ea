#!/bin/sh
# `commonplace install` writes this file. It runs commands as the service's user, so that its files stay its own.
program=/opt/commonplace/current/commonplace
export COMMONPLACE_BINARY=/usr/local/bin/commonplace

case ${1-} in
client | install | uninstall | licences | --version | --help | -h | "") exec $program "$@" ;;
esac

export COMMONPLACE_DATA=/var/lib/commonplace/data COMMONPLACE_MODELS=/var/lib/commonplace/models
case $(id -un) in
commonplace) exec $program "$@" ;;
root) HOME=/var/lib/commonplace exec setpriv --reuid commonplace --regid commonplace --init-groups $program "$@" ;;
esac
echo "Error: The memory belongs to the user commonplace. Run this command with sudo." >&2
exit 1
