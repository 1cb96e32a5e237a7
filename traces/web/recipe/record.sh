#!/bin/sh
# Packs the host's nginx, PHP, Redis and LTTng into a guest, boots it, and leaves the trace and
# the measurements in $WORK/results. Run build-kernel.sh first.
set -eu
# shellcheck source=/dev/null
. "$(dirname "$0")/settings.sh"

fs=$WORK/initramfs
modules=$fs/lib/modules/$KERNEL
rm -rf "$fs"
mkdir -p "$modules"
cd "$fs"
mkdir -p bin dev proc sys tmp etc root srv var/run var/log/nginx var/lib/nginx
cp "$(command -v busybox)" bin/
cp "$HERE"/guest/* srv/
mv srv/init .
printf 'root:x:0:0::/root:/bin/sh\nwww-data:x:33:33::/srv:/bin/false\n' >etc/passwd
printf 'root:x:0:\ntracing:x:1:\nwww-data:x:33:\n' >etc/group

{
	dpkg -L lttng-tools | grep -E 'bin/lttng$|bin/lttng-sessiond$|libexec/lttng-consumerd$'
	ls /usr/sbin/nginx /usr/sbin/php-fpm8.2 /usr/bin/php8.2 /usr/bin/redis-server
	ls /usr/lib/php/*/opcache.so /usr/lib/php/*/igbinary.so /usr/lib/php/*/redis.so
} >"$WORK/programs"
xargs ldd <"$WORK/programs" | awk '/^\t/' | grep -o '/[^ ]*' >"$WORK/libraries"
sort -u "$WORK/programs" "$WORK/libraries" | xargs cp -L --parents -t .
cp -rL --parents /usr/share/xml/lttng /usr/share/zoneinfo/UTC .

find "$ROOT"/usr/src/lttng-modules-* -name '*.ko' ! -path '*/tests/*' -exec cp -t "$modules" {} +
(cd "$ROOT/lib/modules/$KERNEL" && cp -t "$modules" modules.order modules.builtin* \
	kernel/drivers/virtio/*.ko kernel/drivers/block/virtio_blk.ko)
ln -sf bin/kmod "$ROOT/depmod"
"$ROOT/depmod" -b "$fs" "$KERNEL"
find . | cpio --quiet -o -H newc -R 0:0 >"$WORK/initramfs.cpio"

# Guest time is one nanosecond per instruction, so the host's load cannot disturb it.
# The second CPU comes online after boot, since QEMU 7.2 hangs otherwise.
out=$WORK/out.img
rm -f "$out"
truncate -s 256M "$out"
timeout "${LIMIT:-1800}" qemu-system-x86_64 -accel tcg -icount shift=0,sleep=off \
	-smp 2 -m 1536 -nic none -nodefaults -display none -serial stdio -no-reboot \
	-kernel "$ROOT/boot/vmlinuz-$KERNEL" -initrd "$WORK/initramfs.cpio" \
	-append "console=ttyS0 quiet maxcpus=1 panic=-1 tsc=reliable mitigations=off cryptomgr.notests" \
	-drive "file=$out,format=raw,if=virtio,cache=unsafe" </dev/null

mkdir -p "$WORK/results"
tar -xf "$out" -C "$WORK/results" -m
rm "$out"
