# `pmu-x86 setup`: builds the emulator from Debian 12's QEMU source, and fetches two kernels.
# shellcheck shell=bash disable=SC2154 # pmu-x86 sets the paths

modules=(virtio_pci 9pnet_virtio 9p rapl amd-uncore)

# Tallies instructions by ring, and sends cpuid, rdmsr, wrmsr and rdpmc through pmu.c.
connect_pmu() {
    cd "$1/target/i386" || exit
    sed -i '/uint64_t msr_gp_evtsel/a uint64_t retired[2][2];' cpu.h
    sed -i '/(rdpmc,/c DEF_HELPER_1(rdpmc, void, env)' helper.h
    sed -i "s/'bpt_helper.c',/& 'pmu.c',/" tcg/meson.build
    sed -i '/^#include "cpu.h"/a #include "tcg/pmu.h"' tcg/misc_helper.c tcg/sysemu/misc_helper.c
    sed -i -e '/SVM_EXIT_MSR, 0,/a if (pmu_rdmsr(env)) return;' \
        -e '/SVM_EXIT_MSR, 1,/a if (pmu_wrmsr(env)) return;' tcg/sysemu/misc_helper.c
    sed -i -e 's/^G_NORETURN \(void helper_rdpmc\)/\1/' -e '/SVM_EXIT_RDPMC/a if (pmu_rdpmc(env)) return;' \
        -e '/&eax, &ebx, &ecx, &edx);/a pmu_cpuid(env, \&eax, \&ebx, \&ecx, \&edx);' tcg/misc_helper.c
    sed -i -e '/gen_helper_rdpmc/{n;d}' -e '/if (disas_insn(dc, cpu))/i \
    bool stalls = translator_ldub(cpu->env_ptr, dcbase, dcbase->pc_next) == 0xf5;\
    int tally = offsetof(CPUX86State, retired) + 16 * (CPL(dc) == 3) + 8 * stalls;\
    tcg_gen_ld_i64(dc->tmp1_i64, cpu_env, tally);\
    tcg_gen_addi_i64(dc->tmp1_i64, dc->tmp1_i64, 1);\
    tcg_gen_st_i64(dc->tmp1_i64, cpu_env, tally);' tcg/translate.c
    cd "$1" || exit
    sed -i "/^subdir('\(pc-bios\|tests\)')/d" meson.build
    printf 'CONFIG_%s=y\n' I440FX VIRTIO_PCI VIRTIO_9P >configs/devices/x86_64-softmmu/pmu.mak
}

# With lists of its own, so that the machine's sources stay as they are.
fetch_qemu() {
    local apt=(-oDir::State::Lists="$tmp/lists" -oDir::Cache="$tmp" -oDir::Etc::SourceParts="$tmp/parts"
        -oDir::Etc::SourceList=/dev/null -oAPT::Sandbox::User=root -qq)
    mkdir -p "$tmp"/{lists/partial,parts,qemu}
    sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >"$tmp/parts/debian.sources"
    (cd "$tmp" && apt-get "${apt[@]}" update && apt-get "${apt[@]}" source --download-only qemu)
    compgen -G "$tmp/qemu_7.2*.orig.tar.xz" >/dev/null || die 'it needs QEMU 7.2, as in Debian 12'
    tar -xf "$tmp"/qemu_7.2*.orig.tar.xz -C "$tmp/qemu" --strip-components=1
    (connect_pmu "$tmp/qemu")
    mv "$tmp/qemu" "$cache/qemu"
}

# QEMU's objects are kept, so a change to pmu.c takes seconds.
build_emulator() {
    cd "$cache/qemu" || exit
    cp "$parts"/pmu.[ch] target/i386/tcg
    # With -icount, one CPU would run until the next timer, and the others might never.
    sed -i 's/budget = icount_get_limit();/budget = MIN(icount_get_limit(), CPU_NEXT(first_cpu) ? 10007 : INT32_MAX);/' \
        accel/tcg/tcg-accel-ops-icount.c
    # QEMU 7.2 computes the flags of cmpxchg16b from stale state, which now and then panics Linux 6.12.
    sed -i 's/^\( *\)\(gen_helper_cmpxchg16b\)/\1gen_update_cc_op(s); \2/' target/i386/tcg/translate.c
    # While a worker thread fetched a file, the guest would idle, and its clock jump from timer to timer.
    sed -i '/QEMUBH \*co_bh/,/qemu_bh_delete/d; /qemu_coroutine_yield/d' hw/9pfs/coth.h
    [[ -f build/build.ninja ]] || ./configure --target-list=x86_64-softmmu --without-default-features \
        --without-default-devices --with-devices-x86_64=pmu --enable-tcg --enable-virtfs --enable-attr \
        --enable-cap-ng --enable-fdt=system --disable-debug-info --disable-werror --disable-install-blobs \
        --with-git-submodules=ignore --extra-cflags=-O1 >"$tmp/configure.log"
    ninja --quiet -C build qemu-system-x86_64 >"$tmp/build.log" || die "$(tail -n 30 "$tmp/build.log")"
    cp build/qemu-system-x86_64 "$emulator.new"
    mv "$emulator.new" "$emulator"
}

# Prints the kernel inside a bzImage, which would take seconds to unpack in the emulator. The
# header gives the number of set-up sectors, and the payload's offset and size.
unpacked_kernel() {
    local sectors offset size
    read -r sectors < <(od -An -tu1 -j 0x1f1 -N 1 "$1")
    read -r offset size < <(od -An -tu4 -j 0x248 -N 8 "$1")
    dd if="$1" iflag=skip_bytes,count_bytes skip=$(((sectors + 1) * 512 + offset)) count=$((size - 4)) \
        bs=1M status=none | zstd -dc # which reads xz too
}

# fetch_kernel VERSION METAPACKAGE. `run` adds init to the initrd.
fetch_kernel() {
    local version=$1 package release order module root=$tmp/initrd-$1
    package=$(apt-cache depends "$2" | awk '/Depends: linux-image/ { print $2 }')
    release=${package#linux-image-}
    (cd "$tmp" && apt-get -qq -oAPT::Sandbox::User=root download "$package" busybox-static)
    dpkg-deb -x "$tmp/$package"_*.deb "$tmp/$version"
    [[ -d $tmp/$version/lib ]] || ln -s usr/lib "$tmp/$version/lib"
    dpkg-deb -x "$tmp"/busybox-static_*.deb "$root"
    depmod -b "$tmp/$version" "$release"
    mkdir -p "$root"/{modules,host}
    modprobe -d "$tmp/$version" -S "$release" --show-depends -a "${modules[@]}" |
        awk '/^insmod/ && !seen[$2]++ { printf "%02d %s\n", NR, $2 }' | while read -r order module; do
        xz -dcf "$module" >"$root/modules/$order.ko"
    done
    (cd "$root" && find . | pack) >"$cache/initrd-$version"
    unpacked_kernel "$tmp/$version/boot/vmlinuz-$release" >"$tmp/vmlinux"
    mv "$tmp/vmlinux" "$cache/vmlinux-$version"
    rm -rf "${tmp:?}/$version"
}

setup() {
    [[ $(uname -m) == x86_64 ]] || die "it runs this machine's programs, which are not for x86-64"
    "$parts/../install-deps" vm-x86
    PATH+=:/usr/sbin:/sbin
    mkdir -p "$cache"
    exec 9>"$cache/lock"
    flock 9
    [[ -d $cache/qemu ]] || fetch_qemu
    [[ -x $emulator ]] || build_emulator
    [[ -f $cache/vmlinux-6.1 ]] || fetch_kernel 6.1 linux-image-amd64
    [[ -f $cache/vmlinux-6.12 ]] || fetch_kernel 6.12 linux-image-6.12-amd64
}
