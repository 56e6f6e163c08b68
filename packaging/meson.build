# SPDX-License-Identifier: GPL-2.0-or-later

# The first run builds QEMU and the guest's init from these.
foreach name : ['accel', 'guest', 'guest-kernel-patches', 'hw', 'include',
                'plugins', 'protocol', 'qapi', 'qemu-patches', 'target']
  install_subdir('..' / name, install_dir: data_directory)
endforeach
foreach name : ['commands', 'provisioning']
  install_subdir('../scripts' / name, install_dir: data_directory / 'scripts',
                 exclude_directories: '__pycache__')
endforeach
install_data('../scripts/install-packages', '../scripts/provision',
             '../scripts/tools', install_dir: data_directory / 'scripts')

documents = get_option('datadir') / 'doc/perfvm'
install_subdir('../docs', install_dir: documents)
install_data('../README.md', '../COPYING', install_dir: documents)
install_man('perfvm.1')
install_data('completion.bash', rename: 'perfvm',
             install_dir: get_option('datadir') / 'bash-completion/completions')
