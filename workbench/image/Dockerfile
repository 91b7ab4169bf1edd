# The workbench's image, and each agent's. The host worker builds it, and mounts Node, code-server and Magenta.
ARG BASE
FROM ${BASE}
USER root

ARG PACKAGES
RUN if dpkg-query --show --showformat '${db:Status-Status}\n' ${PACKAGES} 2>&1 | grep -qvx installed; then \
      apt-get update && \
      DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ${PACKAGES} && \
      rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_*; \
    fi

COPY tmux.conf /etc/

# git before 2.46 ignores safe.directory=/moods/*, and the Moods are all that another user can write here.
# The login shell is sh, which reads no start-up file that could print into a file transfer.
ARG LOGIN
ARG UID
ARG MAIN
RUN git config --system safe.directory '*' && \
    for taken in $(getent passwd "${UID}" "${LOGIN}" | cut -d: -f1 | sort -u); do userdel "$taken"; done && \
    groupadd --force --non-unique --gid 3000 moods && \
    useradd --no-log-init --uid "${UID}" --gid 3000 --password '*' --shell /bin/sh "${LOGIN}" && \
    for program in node npm npx; do \
      command -v "$program" || ln -s "/opt/magenta/node/bin/$program" /usr/local/bin/; \
    done && \
    printf '#!/bin/sh\nexec /opt/magenta/node/bin/node %s "$@"\n' "${MAIN}" >/usr/local/bin/magenta && \
    chmod 755 /usr/local/bin/magenta

ENV LANG=C.UTF-8 SHELL=/bin/bash NPM_CONFIG_PREFIX=/home/${LOGIN}/.local PATH=${PATH}:/home/${LOGIN}/.local/bin
