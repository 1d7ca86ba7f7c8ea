# Sourced by the scripts beside it.

system=$(findmnt -no SOURCE /)
disk=/dev/$(lsblk -ndo PKNAME "$system")

# partition DISK NUMBER
partition() { [[ $1 == *[0-9] ]] && echo "$1p$2" || echo "$1$2"; }
