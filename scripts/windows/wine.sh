# The settings that `install` and `python` share. They set `root` to the checkout first.
tools=$(realpath -m "$root/.tools/windows")
export WINEPREFIX="$tools/prefix" WINEDEBUG=-all LC_ALL=C.UTF-8
# Without these, Wine offers to download Mono and Gecko, and adds entries to the user's desktop menu.
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
