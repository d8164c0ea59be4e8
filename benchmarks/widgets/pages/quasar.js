import * as Ui from "quasar";
import "quasar/dist/quasar.css";
import { createApp, reactive, ref } from "vue";
import * as shared from "./shared.js";

// The icon font is left out, so each icon shows as its name.
document.head.insertAdjacentHTML("beforeend", "<style>.q-icon { overflow: hidden }</style>");

createApp({
  setup() {
    const it = reactive({
      multiple: [...shared.FIRST_EXTRAS],
      checkboxes: [],
      switch: false,
      rating: 0,
      slider: 0,
    });
    const towns = ref([]);
    async function search(words, update) {
      const found = await shared.findTowns(words);
      update(() => (towns.value = found));
    }
    const submit = () => shared.send({ ...it, calendar: it.calendar?.replaceAll("/", "-") });
    return { ...shared, it, towns, search, submit };
  },
  template: `<q-form @submit="submit" class="q-pa-md q-gutter-md" style="max-width: 30em">
    <q-input v-model="it.text" label="Full name *" filled />
    <q-input v-model.number="it.number" type="number" label="Plants" filled />
    <q-select v-model="it.select" :options="SERVICES" label="Service" emit-value map-options filled />
    <q-select v-model="it.long" :options="PLOTS" label="Plot" emit-value map-options filled />
    <q-select v-model="it.multiple" :options="EXTRAS" label="Extras" multiple emit-value map-options filled />
    <q-select v-model="it.autocomplete" :options="towns" label="Town" use-input @filter="search" emit-value map-options filled />
    <div><div>Time</div><q-option-group v-model="it.radios" :options="TIMES" /></div>
    <div><div>Tools</div><q-option-group v-model="it.checkboxes" :options="TOOLS" type="checkbox" /></div>
    <q-toggle v-model="it.switch" label="Locked gate" />
    <div><div>Urgency</div><q-rating v-model="it.rating" size="2em" /></div>
    <div><div>Hours</div><q-slider v-model="it.slider" :min="0" :max="10" /></div>
    <q-input v-model="it.date" type="date" label="First visit" stack-label filled />
    <q-input v-model="it.calendar" mask="date" label="Last visit" filled>
      <template #append><q-icon name="event" class="cursor-pointer">
        <q-popup-proxy cover><q-date v-model="it.calendar"><q-btn v-close-popup label="Close" flat /></q-date></q-popup-proxy>
      </q-icon></template>
    </q-input>
    <q-input v-model="it.mask" mask="(###) ###-####" label="Phone" filled />
    <q-btn type="submit" label="Book" color="primary" />
  </q-form>`,
})
  .use(Ui.Quasar, { components: Ui, directives: Ui })
  .mount("#app");
