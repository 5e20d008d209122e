# The servers that tests/remote starts. Source it after common.sh.

# Debian's rclone is too old to serve S3, so that comes from conda-forge. Without micromamba, its
# tests are skipped.
need_servers() {
    need_packages nginx-light openssl
    local folder=${PINFEED_SERVERS:-$PWD/build-servers}
    PATH=$folder/bin:$PATH
    if rclone serve --help 2>/dev/null | grep -q '^ *s3 ' || ! command -v micromamba >/dev/null; then
        return
    fi
    heading "Installing rclone into $folder"
    micromamba create -q -y -p "$folder" --override-channels -c conda-forge 'rclone>=1.68'
    hash -r
}
