const iconPaths = {
  alert: 'M8 5v3.5M8 11h.01M14.25 8a6.25 6.25 0 1 1-12.5 0 6.25 6.25 0 0 1 12.5 0',
  archive: 'M2 3h12v3H2zM3 6v7h10V6M6.5 9h3',
  at: 'M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0v.75a1.75 1.75 0 0 0 3.5 0V8a6 6 0 1 0-2.5 4.9',
  back: 'M10 3 5 8l5 5',
  bell: 'M4 7a4 4 0 0 1 8 0c0 3 1.25 4.5 1.25 4.5H2.75S4 10 4 7M6.75 13.75h2.5',
  branch:
    'M4.5 5.25v5.5M11.5 6.75c0 3-7 1.25-7 4M6 3.75a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0M6 12.25a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0M13 5.25a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0',
  chart: 'M3.5 13V9M8 13V3M12.5 13V6.5',
  check: 'm3 8.5 3.25 3.25L13 4.5',
  chevron: 'm6 4 4 4-4 4',
  clock: 'M8 4.5V8l2.25 1.5M14.25 8a6.25 6.25 0 1 1-12.5 0 6.25 6.25 0 0 1 12.5 0',
  close: 'm4 4 8 8M12 4l-8 8',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3',
  device: 'M3 3.5h10V11H3zM1.5 13h13',
  down: 'M8 3v10M3.5 8.5 8 13l4.5-4.5',
  edit: 'm10.5 2.75 2.75 2.75-7.5 7.5-3.25.5.5-3.25z',
  eye: 'M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8M9.75 8a1.75 1.75 0 1 1-3.5 0 1.75 1.75 0 0 1 3.5 0',
  globe:
    'M14.25 8a6.25 6.25 0 1 1-12.5 0 6.25 6.25 0 0 1 12.5 0M2 8h12M8 1.75c-3.25 3.25-3.25 9.25 0 12.5 3.25-3.25 3.25-9.25 0-12.5',
  hash: 'M6.5 2.5 5 13.5M11 2.5l-1.5 11M3 6h10.5M2.5 10H13',
  hush: 'M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a4.95 4.95 0 0 0 7 7',
  inbox: 'M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.75h3l1-1.75H14',
  info: 'M8 11V7.5M8 5h.01M14.25 8a6.25 6.25 0 1 1-12.5 0 6.25 6.25 0 0 1 12.5 0',
  layers: 'm8 2.5 6 3.25L8 9 2 5.75zM2 9.75 8 13l6-3.25',
  lines: 'M2.5 4h11M2.5 8h11M2.5 12h6',
  link: 'm6.5 9.5 3-3M7.25 4.5l1-1a3 3 0 0 1 4.25 4.25l-1 1M8.75 11.5l-1 1A3 3 0 0 1 3.5 8.25l1-1',
  more: 'M3.25 8h.01M8 8h.01M12.75 8h.01',
  move: 'M2.5 8h11M9.5 4l4 4-4 4',
  outside: 'M7 3.5H3V13h9.5V9M9.5 2.5h4v4M13.5 2.5l-6 6',
  play: 'M5 3.25v9.5L12.5 8z',
  plus: 'M8 3v10M3 8h10',
  reply: 'M6 3.5 2.5 7 6 10.5M2.5 7H9a4.5 4.5 0 0 1 4.5 4.5v1',
  search: 'M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.25 10.25 13.5 13.5',
  send: 'M8 13V3M3.5 7.5 8 3l4.5 4.5',
  sliders: 'M2.5 5h11M2.5 11h11M6 3v4M10.5 9v4',
  smile: 'M6 6.5h.01M10 6.5h.01M5.5 9.5a3 3 0 0 0 5 0M14.25 8a6.25 6.25 0 1 1-12.5 0 6.25 6.25 0 0 1 12.5 0',
  spark: 'M8 2c.5 3.5 2.5 5.5 6 6-3.5.5-5.5 2.5-6 6-.5-3.5-2.5-5.5-6-6 3.5-.5 5.5-2.5 6-6z',
  status: 'M1.5 8h3L6.5 3l3 10 2-5h3',
  stop: 'M4 4h8v8H4z',
  thread: 'M3.5 2.5v4a3.5 3.5 0 0 0 3.5 3.5h6M10 7l3 3-3 3',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9',
};
export type IconName = keyof typeof iconPaths;

/** A decorative icon, hidden from screen readers. The enclosing control provides the accessible name. */
export const Icon = ({ name }: { name: IconName }) => (
  <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={iconPaths[name]} />
  </svg>
);

interface IconButtonProps {
  icon: IconName;
  label: string;
  onClick(button: HTMLElement): unknown;
}

export const IconButton = ({ icon, label, onClick }: IconButtonProps) => (
  <button
    type="button"
    class="icon-button"
    aria-label={label}
    title={label}
    onClick={(event) => onClick(event.currentTarget)}
  >
    <Icon name={icon} />
  </button>
);
