# Shared by the scripts beside this file, which run from the project's root.

work=${PINFEED_WHEEL_WORK:-$PWD/build-wheel}
toolchain=$work/toolchain
sysroot=$toolchain/x86_64-conda-linux-gnu/sysroot

fail() {
    echo "$*" >&2
    exit 1
}

# conda_environment FOLDER LIST [OPTION...]: fills FOLDER with the packages of tools/wheel/LIST.
conda_environment() {
    local folder=$1 list=tools/wheel/$2
    shift 2
    cmp -s "$list" "$folder/list.txt" && return
    command -v micromamba >/dev/null ||
        fail "The wheel's compiler and libraries come from conda-forge: put micromamba on the PATH."
    rm -rf "$folder"
    # The licences are read from the package cache later, so it must last as long as the folder.
    CONDA_PKGS_DIRS=$work/packages micromamba create --quiet --yes --no-pyc --override-channels \
        --channel conda-forge --prefix "$folder" --file "$list" "$@" >/dev/null
    cp "$list" "$folder/list.txt"
}
