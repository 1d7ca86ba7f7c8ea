# Sourced by the scripts beside it.

system=$(findmnt -no SOURCE /)
disk=/dev/$(lsblk -ndo PKNAME "$system")

# partition DISK NUMBER
partition() { [[ $1 == *[0-9] ]] && echo "$1p$2" || echo "$1$2"; }

# The disks that a box running from a USB stick could be copied to, one name a line.
internal_disks() {
    [[ $(lsblk -ndo TRAN "$disk") == usb ]] || return 0
    local needed=$(($(findmnt -nbo USED /) + (1 << 30)))
    lsblk -nbdro NAME,TYPE,RO,LOG-SEC,SIZE,TRAN | while read -r name type read_only sector size bus; do
        if [[ $type == disk && $read_only == 0 && $sector == 512 && $bus != usb ]] && ((size > needed)); then
            echo "$name"
        fi
    done
}
