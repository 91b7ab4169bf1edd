// Keeps {{#moodstatus:}} current while its page is looked at. It asks the wiki, so the key stays there.
// ES5, which is what MediaWiki 1.39 takes.
setInterval(function refresh() {
  if (document.hidden) return;
  new mw.Api()
    .get({ action: 'parse', text: '{{#moodstatus:}}', contentmodel: 'wikitext', prop: 'text', formatversion: 2 })
    .then(function show(answer) {
      $('.magenta-status').replaceWith($(answer.parse.text).find('.magenta-status'));
    });
}, 15000);
