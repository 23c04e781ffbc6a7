import { HOST_NAME } from '../backends/system-files.js';
import { NAME_SERVER } from './bubblewrap/network.js';
import type { MachineSetup } from './machine.js';
import type { Placed } from './spec.js';

/** What a container's engine would write, and what a root without an image needs. */
export function listEtcFiles({ image, network }: MachineSetup): Placed['files'] {
  return Object.entries({
    '/etc/hosts': `127.0.0.1 localhost ${HOST_NAME}\n::1 localhost\n`,
    '/etc/resolv.conf': network ? `nameserver ${NAME_SERVER}\n` : '',
    ...(image
      ? // There is only one user, so apt cannot become another.
        { '/etc/apt/apt.conf.d/90sim-agent': 'APT::Sandbox::User "root";\n' }
      : {
          '/etc/passwd': 'root:x:0:0:root:/root:/bin/bash\n',
          '/etc/group': 'root:x:0:\n',
          '/etc/nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files dns\n',
        }),
  });
}
