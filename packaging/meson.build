# SPDX-License-Identifier: GPL-2.0-or-later

# The first run builds QEMU and the guest's init from these.
foreach name : ['accel', 'data', 'guest', 'guest-kernel-patches', 'hw',
                'include', 'plugins', 'protocol', 'provision', 'qapi',
                'qemu-patches', 'target']
  install_subdir('..' / name, install_dir: data_directory,
                 exclude_directories: '__pycache__')
endforeach
install_data('../scripts/compare-change',
             install_dir: data_directory / 'scripts')

documents = get_option('datadir') / 'doc/perfvm'
install_subdir('../docs', install_dir: documents)
install_data('../README.md', '../CHANGELOG.md', '../COPYING',
             install_dir: documents)
install_man(configure_file(input: 'perfvm.1', output: 'perfvm.1',
                           configuration: {'ARCHES': ', '.join(arches)}))
install_data('completion.bash', rename: 'perfvm',
             install_dir: get_option('datadir') / 'bash-completion/completions')
