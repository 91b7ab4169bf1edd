export const getButton = (scope, name) => scope.getByRole('button', { name, exact: true });
export const getMoreButton = (page) => getButton(page, 'More').first();
export const getWorkPanel = (page) => page.getByRole('region', { name: 'Work' });
