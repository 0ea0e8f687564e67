/** Keeps the command under a form in step with its fields. The server writes it, so that it is quoted once. */
export function followForm() {
  const form = document.querySelector('.confirmation');
  const line = form?.querySelector('.command');
  if (!line) return;
  let latest;
  form.addEventListener('input', async () => {
    latest?.abort();
    latest = new AbortController();
    const url = new URL(form.action);
    for (const [name, value] of new FormData(form)) url.searchParams.append(name, value);
    url.pathname += '/command';
    try {
      const response = await fetch(url, { signal: latest.signal });
      if (response.ok) line.textContent = await response.text();
    } catch {
      // A later keystroke has overtaken it, or the dashboard is away.
    }
  });
}
