import { useEffect, useState } from 'preact/hooks';
import type { Device } from '../../protocol/api/core.ts';
import { useApp } from '../app/app-context.ts';
import { ErrorMessage, SignedOutPanel, SignInInstructions } from '../ui/fallbacks.tsx';
import { formatDateTime } from '../ui/format.ts';
import { useAction, useDocumentTitle } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { TopBar } from '../ui/top-bar.tsx';

export function DevicesPage() {
  const { userName, permissions } = useApp();
  if (!userName.value) return <SignedOutPanel />;
  if (permissions.value.canEditOwnData) return <DeviceList name={userName.value} />;
  return (
    <>
      <TopBar title="Devices" />
      <p class="page-body">This page can only add to the record. Manage your devices from one that is signed in.</p>
    </>
  );
}

function DeviceList({ name }: { name: string }) {
  const { client, refreshMe } = useApp();
  const { failure, run } = useAction();
  const [devices, setDevices] = useState<Device[]>([]);
  const loadDevices = async () => setDevices((await client.devices()).devices);
  useDocumentTitle('Devices');
  useEffect(() => void run(loadDevices), [name]);

  async function signOutDevice(device: Device): Promise<void> {
    await client.signOut(device.id);
    await (device.current ? refreshMe() : loadDevices());
  }

  return (
    <>
      <TopBar title="Devices" />
      <div class="page-body">
        <p>
          Everything that can act as <strong>{name}</strong>. Signing a device out takes effect at once.
        </p>
        <ErrorMessage text={failure} />
        <ul class="devices" aria-label="Devices">
          {devices.map((device) => (
            <li key={device.id}>
              <Icon name="device" />
              <div>
                <strong>{device.label}</strong> {device.current && <span class="tag">This device</span>}
                <p class="device-dates">
                  Signed in {formatDateTime(device.createdAt)} · last seen {formatDateTime(device.lastSeenAt)}
                </p>
              </div>
              <button
                type="button"
                class="button"
                aria-label={`Sign out ${device.current ? 'this device' : device.label}`}
                onClick={() => run(() => signOutDevice(device))}
              >
                Sign out
              </button>
            </li>
          ))}
        </ul>
        <SignInInstructions purpose="add a device" />
      </div>
    </>
  );
}
