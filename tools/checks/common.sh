# Shared by ./dev and the checks beside this file, which run from the project's root, and by
# tools/portability/run.

build_packages=(build-essential meson ninja-build pkg-config python3 opencl-c-headers libhwloc-dev
    libdeflate-dev libjansson-dev libjpeg-dev libpng-dev libwebp-dev liblzf-dev
    libgif-dev libtiff-dev libzstd-dev liblz4-dev libblosc-dev zlib1g-dev ocl-icd-opencl-dev
    libsndfile1-dev libmpg123-dev libsoxr-dev libcurl4-openssl-dev)
runtime_packages=(pocl-opencl-icd dataset-fashion-mnist)
test_packages=(libcmocka-dev python3-dev python3-venv)
# For `./dev test --all`: the MPI example, and what the install tests link statically.
more_test_packages=(libopenmpi-dev openmpi-bin git libudev-dev libmp3lame-dev)
clang_packages=(clang-14 libclang-rt-14-dev lld-14)
# tiff stays automatic, since Ubuntu 22.04's libtiff is too old.
all_features=(-D{opencl,hwloc,deflate,json,jpeg,png,webp,gif,lzf,zstd,lz4,blosc,examples}=enabled
    -D{sndfile,mpg123,soxr,curl}=enabled)
venv=${PINFEED_VENV:-$PWD/.venv}

heading() {
    printf '\n== %s\n' "$*"
}

timed() {
    local started=$SECONDS
    "$@"
    echo "== ${*:1:6} took $((SECONDS - started)) s"
}

worker_count() {
    local cpus
    cpus=$(nproc)
    echo $((cpus < 4 ? cpus : 4))
}

need_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This system has no apt. If the build fails, install its equivalents of: $*" >&2
        return
    fi
    local missing=() package sudo=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        sudo=(sudo)
        if ! command -v sudo >/dev/null; then
            echo "As root, run: apt-get install ${missing[*]}" >&2
            exit 1
        fi
    fi
    heading "Installing ${missing[*]}"
    # Checks may run side by side, and a second apt would fail. This file serves as the lock.
    flock "${BASH_SOURCE[0]}" "${sudo[@]}" apt-get update -qq
    flock "${BASH_SOURCE[0]}" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Makes the virtual environment's Python the one that meson finds.
need_venv() {
    [[ -x $venv/bin/pip ]] || "$(PATH=/usr/bin:$PATH command -v python3)" -m venv "$venv"
    python_path=$venv/bin
    # Compiling torch anew for each test process would double the time.
    unset PYTHONDONTWRITEBYTECODE
}

need_uv() {
    [[ -x $venv/bin/uv ]] || "$venv/bin/pip" install -q uv==0.14.0
}

# need_python [--all]: fills the virtual environment, at the versions of the lock file.
need_python() {
    local list=tests/requirements${1:+-all}.txt
    local stamp=$venv/${list#tests/} packages=(-q -r "$list" -c tests/requirements.lock)
    need_venv
    ! cat tests/requirements* | cmp -s - "$stamp" || return 0
    heading "Installing $list into $venv"
    # uv is worth its own 50 MB for the long list, but only pip reads the user's pip settings.
    { [[ ${1:-} ]] && need_uv && "$venv/bin/uv" pip install --system-certs "${packages[@]}" \
        --python "$venv/bin/python" --excludes tests/requirements-unused.txt; } ||
        "$venv/bin/pip" install --no-compile --no-cache-dir "${packages[@]}"
    cat tests/requirements* | tee "$stamp" >"$venv/requirements.txt"
}

# configure FOLDER OPTION...: sets a build folder up, or changes its options.
configure() {
    local folder=$1 again=() meson
    shift
    meson=$(command -v meson)
    [[ -f $folder/build.ninja ]] && again=(--reconfigure)
    mkdir -p "$folder"
    PATH=${python_path:+$python_path:}$PATH "$meson" setup "${again[@]}" "$folder" "$@" \
        >"$folder/setup.log" 2>&1 || { cat "$folder/setup.log" >&2 && return 1; }
}

# configure_sanitized FOLDER SANITIZERS C_FLAGS OPTION...: -g1 keeps the line numbers that reports
# need, and compiles faster. Warnings are the plain build's job.
configure_sanitized() {
    configure "$1" "${all_features[@]}" -Dexamples=disabled -Doptimization=1 -Ddebug=false \
        -Db_lundef=false -Db_sanitize="$2" -Dc_args="-g1 -w -fno-sanitize-recover=all $3" "${@:4}"
}

# configure_asan FOLDER C_FLAGS OPTION...: ASan and UBSan, with the fuzzers. The runtime is a shared
# library, so that a test can stand in front of its malloc().
configure_asan() {
    local runtime
    runtime=$(dirname "$(clang-14 -print-file-name="libclang_rt.asan-$(uname -m).so")")
    asan_link_args=(-shared-libasan "-Wl,-rpath,$runtime")
    CC=clang-14 configure_sanitized "$1" address,undefined \
        "-D__SANITIZE_ADDRESS__ -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION $2" \
        -Dc_link_args="-fuse-ld=lld-14 ${asan_link_args[*]}" -Dfuzzers=true "${@:3}"
}

# One build for the tests and the brief fuzzing. It counts edges for the fuzzers, but does not trace
# comparisons, which would slow every test.
configure_build_asan() {
    configure_asan build-asan -fsanitize-coverage=inline-8bit-counters,pc-table \
        -Dtests=enabled -Dpython=enabled
}

# Hides every OpenCL driver but PoCL, for checks that would judge the others' leaks and races too.
use_only_pocl() {
    mkdir -p "$1/vendors"
    cp /etc/OpenCL/vendors/pocl.icd "$1/vendors"
    export OCL_ICD_VENDORS=$PWD/$1/vendors
}
