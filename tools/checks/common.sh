# Shared by ./dev and the checks beside this file, which run from the project's root, and by
# tools/portability/run.

build_packages=(build-essential meson ninja-build pkg-config python3 opencl-c-headers libhwloc-dev
    libdeflate-dev libjansson-dev libjpeg-dev libpng-dev libwebp-dev liblzf-dev
    libgif-dev libtiff-dev libzstd-dev liblz4-dev libblosc-dev zlib1g-dev ocl-icd-opencl-dev
    libsndfile1-dev libmpg123-dev libsoxr-dev libcurl4-openssl-dev)
runtime_packages=(pocl-opencl-icd dataset-fashion-mnist)
test_packages=(libcmocka-dev libopenmpi-dev openmpi-bin python3-dev python3-venv git man-db
    libudev-dev libmp3lame-dev)
# tiff stays automatic, since Ubuntu 22.04's libtiff is too old.
all_features=(-D{opencl,hwloc,deflate,json,jpeg,png,webp,gif,lzf,zstd,lz4,blosc,examples}=enabled
    -D{sndfile,mpg123,soxr,curl}=enabled)
venv=${PINFEED_VENV:-$PWD/.venv}

heading() {
    printf '\n== %s\n' "$*"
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

# Fills the virtual environment, and makes its Python the one that meson finds.
need_python() {
    if ! cmp -s tests/requirements.txt "$venv/requirements.txt"; then
        heading "Installing the tests' Python packages into $venv"
        [[ -x $venv/bin/pip ]] || "$(PATH=/usr/bin:$PATH command -v python3)" -m venv "$venv"
        # uv is several times faster, but only pip reads the user's own pip settings.
        { "$venv/bin/pip" install -q uv==0.14.0 &&
            "$venv/bin/uv" pip install -q --system-certs --python "$venv/bin/python" \
                -r tests/requirements.txt; } || "$venv/bin/pip" install -q -r tests/requirements.txt
        cp tests/requirements.txt "$venv/requirements.txt"
    fi
    python_path=$venv/bin
    # Compiling torch anew for each test process would double the time.
    unset PYTHONDONTWRITEBYTECODE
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

# Hides every OpenCL driver but PoCL, for checks that would judge the others' leaks and races too.
use_only_pocl() {
    mkdir -p "$1/vendors"
    cp /etc/OpenCL/vendors/pocl.icd "$1/vendors"
    export OCL_ICD_VENDORS=$PWD/$1/vendors
}
