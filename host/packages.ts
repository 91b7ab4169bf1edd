// The Debian packages in every image. Node, code-server and Magenta are mounted from the host instead.

export const agentPackages = [
  ...['build-essential', 'ca-certificates', 'curl', 'gh', 'git', 'git-lfs', 'jq', 'less'],
  ...['openssh-client', 'procps', 'python3', 'rsync', 'unzip'],
];

export const workbenchPackages = [...agentPackages, 'nano', 'ncurses-term', 'openssh-server', 'tmux', 'vim-tiny'];
